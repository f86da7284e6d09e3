"""Fitting a model to the runs, and judging it."""
