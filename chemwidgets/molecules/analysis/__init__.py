"""Judging a model, explaining it, and screening with it."""
