"""What intake takes from, each in a thread: LSL streams, the sound card, a replayed file."""
