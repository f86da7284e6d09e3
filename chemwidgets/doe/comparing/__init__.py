"""Comparing the levels of a factor."""
