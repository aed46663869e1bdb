"""The links that a site could add, and which of them a later crawl shows to have been made."""
