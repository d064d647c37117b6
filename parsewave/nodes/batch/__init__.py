"""Nodes that work on whole files: a participant's fit, the group tests, training."""
