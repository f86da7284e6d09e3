"""From a table to the coded runs of one response, which every model is fitted to."""
