"""Words from text and their onsets from audio."""
