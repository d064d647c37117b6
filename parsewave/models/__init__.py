"""Language models, their search and their training."""
