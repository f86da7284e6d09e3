"""Runs as they were measured, and the part of each that is fitted."""
