"""Asking for simulations, recording their results, and judging the campaign."""
