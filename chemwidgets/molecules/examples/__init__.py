"""Simulated molecules and real data sets."""
