"""The surrogate of the uptake, and the choice of the next points."""
