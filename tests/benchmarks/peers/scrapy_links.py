"""Scrapy with its LinkExtractor, writing a row for each link and for each page. Arguments: URL FILE."""

import csv
import sys
from pathlib import Path
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

START, OUT = sys.argv[1:]
ROOT = f"http://{urlsplit(START).netloc}/"


class Links(scrapy.Spider):
    name = "links"
    start_urls = (START,)
    extractor = LinkExtractor(unique=False)

    def parse(self, response):
        rows.writerow([response.url])
        if isinstance(response, scrapy.http.HtmlResponse):
            for link in self.extractor.extract_links(response):
                rows.writerow([response.url, link.url, link.text, link.nofollow])
                # Cheaper than leaving it to Scrapy's own filter, which first builds a request.
                if (url := link.url.partition("#")[0]) not in seen and url.startswith(ROOT):
                    seen.add(url)
                    yield scrapy.Request(url)


with Path(OUT).open("w", newline="", encoding="utf-8") as file:
    rows, seen = csv.writer(file), {START}
    settings = {"LOG_LEVEL": "ERROR", "CONCURRENT_REQUESTS": 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 32}
    process = CrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "COOKIES_ENABLED": False})
    process.crawl(Links)
    process.start()
