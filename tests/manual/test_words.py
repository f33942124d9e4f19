"""The manual uses the glossary's words, and the guide names only buttons that exist."""

import re

from config.translations import AREAS, catalog_path, read_catalog
from tests.manual.pages import DOCS, PAGES, prose, without_blocks

GUIDE = [page for page in PAGES if page.parent.name == "guide" or page.name == "tutorial.md"]


def found(pattern, pages, read=prose):
    return {(page.name, match) for page in pages for match in re.findall(pattern, read(page))}


def test_what_the_guide_puts_in_bold_is_on_the_pages():
    phrases = {phrase.text for area in AREAS for phrase in read_catalog(catalog_path(area, "zh_Hant"))}
    labels = {
        (page, label.removesuffix("."))
        for page, bold in found(r"\*\*([^*]+)\*\*", GUIDE)
        for label in " ".join(bold.split()).split(" › ")
    }
    assert len(labels) > 100
    assert {(page, label) for page, label in labels if label not in phrases} == set()


def test_the_guide_needs_no_knowledge_of_the_api():
    pattern = r"\b(?:GET|POST|PUT|PATCH|ROOM|JWT|REST|[45][02]\d|dry run|expression|thread)\b"
    assert found(pattern, GUIDE, without_blocks) == set()


def test_names_that_the_glossary_replaces_are_not_used():
    assert found(r"(?i)\b(?:chatrooms?|workflow chat)\b", set(PAGES) - {DOCS / "architecture.md"}) == set()
