"""Keep the Traditional Chinese catalogs in step with the source, without needing gettext.

Each area has its own catalog, under config/locale/<area>.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polib
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parents[1]
# A file belongs to the area with the longest matching folder.
FOLDERS = {
    "chatrooms": "core",
    "chatrooms/core/pages": "pages",
    "chatrooms/core/web/pages": "pages",
    "templates": "pages",
    "commands/pages": "pages",
    "composer/pages": "pages",
    "chatrooms/tables": "tables",
    "templates/tables": "tables",
    "chatrooms/tables/writes": "writes",
    "templates/writes": "writes",
    "commands": "commands",
    "commands/automation": "automation",
    "composer/llm": "automation",
    "composer": "composer",
    "composer/room_files": "room_files",
    "templates/room_files": "room_files",
    "composer/workflows": "workflows",
    "templates/workflows": "workflows",
}
AREAS = sorted(set(FOLDERS.values()))
HEADERS = {"Language": "zh_Hant", "Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": "nplurals=1; plural=0;"}

ARGUMENTS = {
    "_": ("text",),
    "gettext": ("text",),
    "gettext_noop": ("text",),
    "ngettext": ("text", "plural"),
    "pgettext": ("context", "text"),
    "npgettext": ("context", "text", "plural"),
}
STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
TEMPLATE_CALL = re.compile(rf"\b(n?p?gettext|_)\(({STRING}(?:, {STRING})*)")
HOLE = re.compile(r"%\(\w+\)[sd]|%[sd]|\{\w*\}")


@dataclass(frozen=True, order=True)
class Phrase:
    text: str
    plural: str = ""
    context: str = ""


def _calls_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        for name, arguments in TEMPLATE_CALL.findall(templatize(source, origin=str(path))):
            yield name, ast.literal_eval(f"[{arguments}]")
    elif "gettext" in source:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                texts = [each.value for each in node.args if isinstance(each, ast.Constant)]
                yield node.func.id.removesuffix("_lazy"), [text for text in texts if isinstance(text, str)]


def _area_of(path: Path) -> str:
    return FOLDERS[max((folder for folder in FOLDERS if path.is_relative_to(ROOT / folder)), key=len)]


def phrases_in(area: str) -> set[Phrase]:
    tops = {folder.split("/")[0] for folder in FOLDERS}
    paths = (path for top in tops for pattern in ("*.py", "*.html") for path in (ROOT / top).rglob(pattern))
    calls = (call for path in paths if _area_of(path) == area for call in _calls_in(path))
    return {
        Phrase(**dict(zip(ARGUMENTS[name], texts, strict=False)))
        for name, texts in calls
        if name in ARGUMENTS and len(texts) >= len(ARGUMENTS[name])
    }


def catalog_path(area: str) -> Path:
    return ROOT / "config" / "locale" / area / "zh_Hant" / "LC_MESSAGES" / "django.po"


def read_catalog(path: Path) -> dict[Phrase, str]:
    """The translations in a .po or .mo file."""
    if not path.exists():
        return {}
    entries = polib.mofile(str(path)) if path.suffix == ".mo" else polib.pofile(str(path))
    return {
        Phrase(entry.msgid, entry.msgid_plural or "", entry.msgctxt or ""): entry.msgstr_plural.get(0, entry.msgstr)
        for entry in entries
    }


def unfinished(catalog: Mapping[Phrase, str]) -> list[str]:
    """Phrases with no translation, or with one that loses or invents a placeholder."""
    return [
        phrase.text
        for phrase, translation in catalog.items()
        if not translation or set(HOLE.findall(translation)) != set(HOLE.findall(phrase.plural or phrase.text))
    ]


def _entry(phrase: Phrase, translation: str) -> polib.POEntry:
    forms = {"msgid_plural": phrase.plural, "msgstr_plural": {0: translation}}
    return polib.POEntry(
        msgid=phrase.text, msgctxt=phrase.context or None, **(forms if phrase.plural else {"msgstr": translation})
    )


def update_catalog(area: str, additions: Mapping[str, str]) -> list[str]:
    """Rewrite an area's .po and .mo from its source, and return what is left to translate."""
    known: dict[Phrase, str] = {}
    for source in [*AREAS, area]:
        known |= {phrase: text for phrase, text in read_catalog(catalog_path(source)).items() if text}
    catalog = {phrase: additions.get(phrase.text) or known.get(phrase, "") for phrase in sorted(phrases_in(area))}
    path = catalog_path(area)
    if catalog or path.exists():
        file = polib.POFile(wrapwidth=0)
        file.metadata = HEADERS
        file.extend(_entry(phrase, translation) for phrase, translation in catalog.items())
        path.parent.mkdir(parents=True, exist_ok=True)
        file.save(str(path))
        file.save_as_mofile(str(path.with_suffix(".mo")))
    return unfinished(catalog)
