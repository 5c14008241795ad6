"""The Markdown files' relative links resolve, and the guide stays short."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PATTERNS = ("*.md", "docs/**/*.md", "src/**/*.md", "resources/demo/*.md", "results/*.md")
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))


def prose(page):
    """Return the page's text without its code blocks, whose comments look like headings."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each of the page's relative links."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page.resolve(), anchor


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b.c`\n```\n# Code\n```\n[1](#a-bc) [2](page.md#code) ![3](gone.png)\n")
    assert broken_links(page) == [("page.md", "code"), ("gone.png", "")]


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    pages = {page.resolve() for page in ROOT.glob("docs/**/*.md") if page != index}
    assert pages - {file for file, _ in links(index)} == set()


def test_the_guide_is_under_3000_words():
    pages = [page.read_text(encoding="utf-8") for page in ROOT.glob("docs/guide/*")]
    assert 0 < len(" ".join(pages).split()) < 3000
