"""Every relative link in the Markdown leads to a file, and to a heading that it has."""

import re

import pytest

from support.project import REPOSITORY

PAGES = sorted(
    [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("config/**/*.md"), *REPOSITORY.glob("docs/**/*.md")]
)


def _prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", _prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def _resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in _anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?![a-z]+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", _prose(page)))
    assert [link for link in links if not _resolves(page, link)] == []
