"""What a crawl is made of: its URLs, its fields and its settings."""
