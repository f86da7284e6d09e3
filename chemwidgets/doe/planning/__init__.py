"""Choosing the runs to make."""
