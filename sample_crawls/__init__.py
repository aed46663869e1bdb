"""Small real outputs of the crawler, and the script that remakes them."""
