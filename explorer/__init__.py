"""The catalogue, the query core, and the command line and browser UI on top of them."""
