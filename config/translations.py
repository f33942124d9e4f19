"""Keep the catalogs in step with the source, without needing the gettext programs.

Each area has its own catalog for each language, under config/locale/<area>.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import django
import polib
from django.conf import settings
from django.utils.translation import to_locale
from django.utils.translation.template import templatize

from commands.plans.room_templates.catalog import TEMPLATES, template_phrases

ROOT = Path(__file__).resolve().parents[1]
CATALOGS = ROOT / "config" / "locale"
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
    "commands/plans": "plans",
    "templates/plans": "plans",
    "composer/llm": "automation",
    "composer": "composer",
    "templates/room_files": "plans",
    "composer/workflows": "workflows",
    "templates/workflows": "workflows",
}
AREAS = sorted(set(FOLDERS.values()))
ENGLISH_PLURALS = "nplurals=2; plural=(n != 1);"
# Joins the plural forms of a translation, as in a .mo file.
BETWEEN_FORMS = "\0"

ARGUMENTS = {
    "_": ("text",),
    "gettext": ("text",),
    "gettext_noop": ("text",),
    "ngettext": ("text", "plural"),
    "pgettext": ("context", "text"),
    "npgettext": ("context", "text", "plural"),
}
# The calls that take a phrase of a command's plain words. See `Speaker`.
PLAIN_WORDS = ("say", "phrase")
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
    elif any(name in source for name in ("gettext", "lasting", *PLAIN_WORDS)):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call):
                name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
                constants = [each.value for each in node.args if isinstance(each, ast.Constant)]
                texts = [text for text in constants if isinstance(text, str)]
                if name in PLAIN_WORDS:
                    yield "pgettext", ["plain words", *texts]
                else:
                    yield name.removesuffix("_lazy"), texts


def _area_of(path: Path) -> str:
    return FOLDERS[max((folder for folder in FOLDERS if path.is_relative_to(ROOT / folder)), key=len)]


def phrases_in(area: str) -> set[Phrase]:
    tops = {folder.split("/")[0] for folder in FOLDERS}
    paths = (path for top in tops for pattern in ("*.py", "*.html") for path in (ROOT / top).rglob(pattern))
    calls = (call for path in paths if _area_of(path) == area for call in _calls_in(path))
    in_code = {
        Phrase(**dict(zip(ARGUMENTS[name], texts, strict=False)))
        for name, texts in calls
        if name in ARGUMENTS and len(texts) >= len(ARGUMENTS[name])
    }
    files = (each.path for each in TEMPLATES if _area_of(each.path) == area)
    return in_code | {Phrase(text) for path in files for text in template_phrases(path)}


def translated_languages() -> list[str]:
    return [code for code, _ in settings.LANGUAGES if code != "en"]


def catalog_path(area: str, language: str) -> Path:
    return CATALOGS / area / to_locale(language) / "LC_MESSAGES" / "django.po"


def read_catalog(path: Path) -> dict[Phrase, str]:
    """The translations in a .po or .mo file."""
    if not path.exists():
        return {}
    entries = polib.mofile(str(path)) if path.suffix == ".mo" else polib.pofile(str(path))
    return {
        Phrase(entry.msgid, entry.msgid_plural or "", entry.msgctxt or ""): (
            BETWEEN_FORMS.join(entry.msgstr_plural.values()) if entry.msgid_plural else entry.msgstr
        )
        for entry in entries
    }


def _is_finished(phrase: Phrase, translation: str) -> bool:
    """One of several plural forms may leave a placeholder out, as "an hour" does beside "%(n)s hours"."""
    holes = set(HOLE.findall(phrase.plural or phrase.text))
    return all(translation.split(BETWEEN_FORMS)) and set(HOLE.findall(translation)) == holes


def unfinished(catalog: Mapping[Phrase, str]) -> list[str]:
    """Phrases with no translation, or with one that loses or invents a placeholder."""
    return [phrase.text for phrase, translation in catalog.items() if not _is_finished(phrase, translation)]


def _plural_rule(path: Path) -> str:
    """The catalog's own rule. A new catalog takes the one that Django has for its language."""
    djangos = Path(django.__file__).parent / "conf" / "locale" / path.parents[1].name / "LC_MESSAGES" / path.name
    rules = (polib.pofile(str(each)).metadata.get("Plural-Forms") for each in (path, djangos) if each.exists())
    return next(filter(None, rules), ENGLISH_PLURALS)


def _entry(phrase: Phrase, translation: str, plurals: int) -> polib.POEntry:
    entry = polib.POEntry(msgid=phrase.text, msgctxt=phrase.context or None)
    if phrase.plural:
        forms = translation.split(BETWEEN_FORMS)
        entry.msgid_plural = phrase.plural
        entry.msgstr_plural = dict(enumerate(forms + [""] * (plurals - len(forms))))
    else:
        entry.msgstr = translation
    return entry


def update_catalog(area: str, language: str, additions: Mapping[str, str | Sequence[str]]) -> list[str]:
    """Rewrite an area's .po and .mo from its source, and return what is left to translate."""
    known: dict[Phrase, str] = {}
    for source in [*AREAS, area]:
        known |= {phrase: text for phrase, text in read_catalog(catalog_path(source, language)).items() if text}
    path = catalog_path(area, language)
    rule = _plural_rule(path)
    plurals = int(re.findall(r"nplurals=(\d+)", rule)[0])
    file = polib.POFile(wrapwidth=0)
    file.metadata = {"Language": to_locale(language), "Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": rule}
    for phrase in sorted(phrases_in(area)):
        given = additions.get(phrase.text) or known.get(phrase, "")
        file.append(_entry(phrase, given if isinstance(given, str) else BETWEEN_FORMS.join(given), plurals))
    if file or path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        file.save(str(path))
        file.save_as_mofile(str(path.with_suffix(".mo")))
    return unfinished(read_catalog(path))
