"""Learning across studies: their average, how they differ, and who responds."""
