"""The stage that searches for the best settings, one batch of runs after another."""
