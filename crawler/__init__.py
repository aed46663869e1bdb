"""Sites in, a crawl folder out: fetch, render, extract, store, analyse."""
