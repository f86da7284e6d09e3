"""From a `Plot` to bqplot."""
