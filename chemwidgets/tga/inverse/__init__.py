"""Databases of simulated materials, and two inverses of them: trees, and the fitted physics.

"The trees study" is the paper "Inverse modelling pyrolization kinetics with ensemble learning methods".
"""
