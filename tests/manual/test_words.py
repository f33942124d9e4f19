"""The manual uses the glossary's words, and the guide names only buttons that exist."""

import re

from config.translations import AREAS, catalog_path, read_catalog
from tests.manual.pages import DOCS, PAGES, prose, without_blocks
from tests.support.program import PROJECT

GUIDE = [page for page in PAGES if page.parent.name == "guide" or page.name == "tutorial.md"]
CHINESE = [
    (phrase.text, said) for area in AREAS for phrase, said in read_catalog(catalog_path(area, "zh_Hant")).items()
]
ADMIN_SOURCES = (
    "config/operations/admin_menu.py",
    "chatrooms/identity/models.py",
    "composer/admin.py",
    "composer/llm/admin.py",
)


def found(pattern, pages, read=prose):
    return {(page.name, match) for page in pages for match in re.findall(pattern, read(page))}


def unknown_labels(pages):
    """What the pages put in bold, and the web app does not say."""
    bold = {label for _, text in found(r"\*\*([^*]+)\*\*", pages) for label in " ".join(text.split()).split(" › ")}
    assert len(bold) > 30
    return {label.removesuffix(".") for label in bold} - {text for text, _ in CHINESE}


def test_what_the_guide_puts_in_bold_is_on_the_pages():
    assert unknown_labels(GUIDE) == set()


def test_what_the_other_guides_put_in_bold_is_on_the_pages_or_in_the_admin():
    pages = [page for page in PAGES if page.parent.name in ("operators", "integrators")]
    in_the_admin = "".join((PROJECT / path).read_text() for path in ADMIN_SOURCES).lower()
    assert {label for label in unknown_labels(pages) if f'"{label.lower()}"' not in in_the_admin} == set()


def test_the_chinese_pages_use_the_glossarys_words():
    words = re.findall(r"^\| ([^|]+) \| ([^|]+) \| .+ \|$", (DOCS / "glossary.md").read_text(), re.MULTILINE)
    words = [(english, chinese) for english, chinese in words if english not in ("word", "---")]
    assert len(words) > 40
    for english, chinese in words:
        assert any(english.lower() in text.lower() and chinese in said for text, said in CHINESE), english
    # 紀錄 is a log, and 記錄 is to log.
    for text, said in CHINESE:
        if re.search(r"(?i)\brecords?\b", text):
            assert not re.search("(?<!執行|留下)[記紀]錄", said), text


def test_the_guide_needs_no_knowledge_of_the_api():
    pattern = r"\b(?:GET|POST|PUT|PATCH|ROOM|JWT|REST|[45][02]\d|dry run|expression|thread)\b"
    assert found(pattern, GUIDE, without_blocks) == set()


def test_names_that_the_glossary_replaces_are_not_used():
    assert found(r"(?i)\b(?:chatrooms?|workflow chat)\b", set(PAGES) - {DOCS / "architecture.md"}) == set()
