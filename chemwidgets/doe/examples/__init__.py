"""Simulated reactions, the virtual lab and real data sets."""
