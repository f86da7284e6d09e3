"""Factors, terms and the region that they span."""
