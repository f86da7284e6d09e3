"""A simulated material and real data sets."""
