"""Tables of molecules, predictions and saved models."""
