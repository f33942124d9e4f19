"""Every link in the manual leads to a file and a heading that exist, and every page can be reached from the README."""

import re
from pathlib import Path

from tests.isolation.routes import routes
from tests.manual.pages import DOCS, PAGES, README, prose, without_blocks
from tests.support.program import PROJECT


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)$", without_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and anchor of each link that stays in the project."""
    targets = re.findall(r"\]\(([^)\s:]+)\)", prose(page))
    parts = (target.partition("#") for target in targets)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def test_no_link_is_broken():
    broken = [
        f"{page.relative_to(PROJECT)} -> {target.name}#{anchor}"
        for page in [*PAGES, PROJECT / "CHANGELOG.md"]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_and_picture_is_reached_from_the_readme():
    reached, waiting = set(), [README]
    while waiting:
        page = waiting.pop()
        if page not in reached and page.name != "CHANGELOG.md":
            reached.add(page)
            if page.suffix == ".md" and page.exists():
                waiting += [target for target, _ in links(page)]
    files = {path for path in DOCS.rglob("*") if path.suffix in (".md", ".png")}
    assert files - reached == set()


def test_the_files_that_the_manual_names_exist():
    named = {
        name
        for page in PAGES
        for name in re.findall(
            r"`((?:chatrooms|commands|composer|config|static|templates|tests)/[\w/.]+)`", page.read_text()
        )
    }
    assert len(named) > 10
    assert {name for name in named if not (PROJECT / name).exists()} == set()


def test_the_routes_that_the_guides_name_exist():
    """A page may give only the end of a route, after saying what it is under."""
    guides = [page for page in PAGES if page.parent.name in ("operators", "integrators")]
    spans = [
        span for page in guides for span in re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) [^`?]+)", page.read_text())
    ]
    named = {tuple(re.sub(r"\{\w+\}", "{}", span).split()) for span in spans}
    real = [re.sub(r"\{\w+\}", "{}", route.short).split() for route in routes()]
    assert len(named) > 50
    assert {
        (verb, path) for verb, path in named if not any(r[0] == verb and r[1].endswith(path) for r in real)
    } == set()
