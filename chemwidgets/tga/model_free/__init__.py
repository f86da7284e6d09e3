"""Kinetics with no reaction model: isoconversional methods, and their forecasts."""
