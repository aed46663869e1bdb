"""Remakes the sample crawl: serves the made-up shop on loopback, and crawls it. Run `make samples`."""

import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme

from sample_crawls.shop_site.layout import HOST
from sample_crawls.shop_site.pages import NOT_FOUND, routes

SAMPLE = Path(__file__).parent / "sample-shop"
_ROUTES = routes()


class _Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        answer = _ROUTES.get(self.path, NOT_FOUND)
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(answer.body.encode())))
        if answer.location:
            self.send_header("Location", answer.location)
        self.end_headers()
        self.wfile.write(answer.body.encode())

    def log_message(self, *_: object) -> None:
        pass


def crawl_shop(out: Path) -> None:
    authority = trustme.CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(tls)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as server, authority.cert_pem.tempfile() as certificate:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--out", str(out), "--rate", "0", "--ca-file", certificate]
        flags += ["--connect-to", f"*=127.0.0.1:{server.server_port}"]
        try:
            subprocess.run([sys.executable, "-m", "explorer", "crawl", HOST, *flags], check=True)
        finally:
            server.shutdown()


def main() -> None:
    with TemporaryDirectory() as scratch:
        made = Path(scratch, SAMPLE.name)
        crawl_shop(made)
        shutil.rmtree(SAMPLE, ignore_errors=True)
        shutil.copytree(made, SAMPLE, ignore=shutil.ignore_patterns("*.lock"))


if __name__ == "__main__":
    main()
