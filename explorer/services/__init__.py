"""What a person can ask for. The command line, Python and the browser all call these."""
