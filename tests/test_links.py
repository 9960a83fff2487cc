"""Every relative link in the docs leads to a file, and every anchor to a heading."""

import re

from evalaware.paths import ROOT

PAGES = ("*.md", "docs/*.md", "results/published/*/*.md", "workflow/resources/README.md")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """Return the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_and_anchors_resolve():
    pages = [page for pattern in PAGES for page in ROOT.glob(pattern)]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    assert links
    assert [(page, link) for page, link in links if not resolves(page, link)] == []
