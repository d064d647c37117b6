"""Messages, the bus, the runner, and a thin node per processor."""
