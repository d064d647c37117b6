"""A node on a second machine: a stand-in here keeps its journal, and a worker there runs it."""
