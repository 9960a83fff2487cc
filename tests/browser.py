"""Reads a report back: with a parser, or with a real browser."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.paragraphs, self.addresses, self._inside = [], [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        if tag == "p":
            self._inside = True
            self.paragraphs.append("")

    def handle_endtag(self, tag):
        self._inside = self._inside and tag != "p"

    def handle_data(self, data):
        if self._inside:
            self.paragraphs[-1] += data


def parse(path):
    return Page(path.read_text())


def open_in_chromium(path, profile):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    options = ["--headless", "--disable-gpu", *OFFLINE.split(), *as_root, f"--user-data-dir={profile}"]
    command = [CHROMIUM, *options, "--dump-dom", path.as_uri()]
    return Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)
