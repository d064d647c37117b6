"""The layouts in which a study may come."""
