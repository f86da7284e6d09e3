"""The parts of `App` that stand around its panels."""
