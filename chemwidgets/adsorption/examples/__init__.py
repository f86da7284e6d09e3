"""Simulated systems and real data sets."""
