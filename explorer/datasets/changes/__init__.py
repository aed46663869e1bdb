"""The pages and the links that changed since an earlier crawl."""
