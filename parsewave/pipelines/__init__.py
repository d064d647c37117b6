"""The config, and the graphs built from it."""
