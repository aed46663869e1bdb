"""What every other package uses, and which knows nothing of crawls."""
