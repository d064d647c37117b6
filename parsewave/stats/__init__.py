"""Regression and its tests."""
