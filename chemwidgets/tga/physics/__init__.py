"""Reactions, materials and temperature programmes."""
