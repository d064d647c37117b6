"""Nodes that show a session to the lab. No result depends on them."""
