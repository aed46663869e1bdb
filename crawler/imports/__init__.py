"""Other tools' exports and tables of URLs in, journal rows out."""
