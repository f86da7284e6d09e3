"""What a `Campaign` does, one job a class. Each stands on the last: holdings, predictions, readout, ledger, runner."""
