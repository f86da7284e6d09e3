"""Instrument files in, and kinetics out."""
