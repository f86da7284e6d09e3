"""From a table to a trial, and the people to be ranked."""
