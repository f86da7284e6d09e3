"""Finding and confirming the best settings."""
