"""The average effect of a trial, and how it varies."""
