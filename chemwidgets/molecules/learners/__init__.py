"""The models, and their intervals."""
