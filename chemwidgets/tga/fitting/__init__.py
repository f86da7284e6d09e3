"""Kinetics from runs, with their uncertainty."""
