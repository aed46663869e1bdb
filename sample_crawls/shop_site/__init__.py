"""Lampwright, a made-up lighting shop with a blog, and the faults that real shops have."""
