"""The next best experiment: Bayesian optimisation over candidates or factors."""
