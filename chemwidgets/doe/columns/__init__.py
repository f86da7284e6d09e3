"""What each column of a table of runs is for."""
