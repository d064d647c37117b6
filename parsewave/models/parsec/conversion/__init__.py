"""Example parses and a lexicon, made from annotated corpora."""
