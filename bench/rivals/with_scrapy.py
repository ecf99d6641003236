"""Scrapy as its guide to broad crawls sets it up, writing pages as JSON Lines. Arguments: SEEDS DELAY FOLDER."""
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import scrapy  # type: ignore[import]
from scrapy.crawler import CrawlerProcess  # type: ignore[import]

DELAY = float(sys.argv[2])


class Sites(scrapy.Spider):  # type: ignore[misc]
    name = "sites"
    start_urls = Path(sys.argv[1]).read_text().split()

    def parse(self, response: Any) -> Iterator[Any]:
        yield {"url": response.url, "html": response.text}
        site = "{0.scheme}://{0.netloc}/".format(urlsplit(response.url))
        for href in {link.partition("#")[0]for link in response.xpath("//a/@href").getall()}:
            if (url := response.urljoin(href)).startswith(site):
                yield scrapy.Request(url)


process = CrawlerProcess({
    "ROBOTSTXT_OBEY": True, "DOWNLOAD_DELAY": DELAY, "RANDOMIZE_DOWNLOAD_DELAY": False,
    "CONCURRENT_REQUESTS": 1000 if DELAY else 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "REACTOR_THREADPOOL_MAXSIZE": 20, "COOKIES_ENABLED": False, "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR", "FEEDS": {f"{sys.argv[3]}/pages.jsonl": {"format": "jsonlines"}},
})
process.crawl(Sites)
process.start()
