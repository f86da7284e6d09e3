"""Kinetics from trees that are trained on simulated materials."""
