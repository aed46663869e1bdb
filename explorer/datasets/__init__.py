"""What can be queried. Each dataset is described in one module, and listed in `registry`."""
