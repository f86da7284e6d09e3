"""Each person's effect, learnt from their features."""
