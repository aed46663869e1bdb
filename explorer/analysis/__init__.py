"""Tables that are computed when a query needs them: segments, what-ifs and comparisons."""
