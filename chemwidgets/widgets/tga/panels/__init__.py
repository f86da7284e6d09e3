"""The explorer's panels, each built from the state."""
