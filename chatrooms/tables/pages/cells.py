"""Records as rows of the grid. A page has thousands of cells, which a template would draw ten times slower."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from chatrooms.core.web.pages.tags import icon
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.schema.formats import link_html, number_text
from chatrooms.tables.writes.comparison import plain_text

Record = Mapping[str, Any]

LONGEST_CELL = 500
"""Longer text is cut short in the grid, and edited with its record."""
_COLOURS = 8


def form_texts(field: Field, value: Any) -> list[str]:
    """A value as its form control holds it."""
    if value is None or value is False:
        return []
    if field.kind.holds_files:
        return [file["id"] for file in value]
    if field.kind.has_time:
        return [datetime.fromisoformat(value).replace(tzinfo=None).isoformat(timespec="seconds").removesuffix(":00")]
    return [str(each) for each in value] if isinstance(value, list) else ["true" if value is True else str(value)]


def shown_text(field: Field, record: Record) -> str:
    value = record["values"].get(field.key)
    if value is None:
        return ""
    if field.kind.shown_by_name:
        return record.get("labels", {}).get(field.key) or f"#{value}"
    if field.kind.has_time:
        return form_texts(field, value)[0].replace("T", " ")
    if field.kind.is_number:
        return number_text(value, field.format, field.column.scale)
    return plain_text(value)


def shown_html(field: Field, record: Record) -> SafeString:
    """Its `shown_text`, as a link if the column holds addresses."""
    text = shown_text(field, record)
    return mark_safe(link_html(text, field.format) or escape(text))


def row_drawer(sheet: Sheet, fields: Sequence[Field], locked: Mapping[int, frozenset[str]]) -> Callable[[Record], str]:
    """Gives what draws a record's `<tr>`, with these columns."""
    expand, words = icon("expand"), escape(_("Open record"))
    ticks = {
        True: f'<span class="tick on" role="img" aria-label="{escape(_("Yes"))}">{icon("check")}</span>',
        False: f'<span class="tick" role="img" aria-label="{escape(_("No"))}"></span>',
    }

    def draw(record: Record) -> str:
        number = int(record["id"])
        cells = "".join(_cell(sheet, field, record, ticks, locked[number]) for field in fields)
        opener = f'<button tabindex="-1" data-open aria-label="{words} {number}">{expand}</button>'
        heading = f'<th scope="row"><span class="row-number">{number}</span>{opener}</th>'
        filler = '<td class="filler"></td>'
        return f'<tr data-id="{number}">{heading}{cells}{filler}</tr>'

    return draw


def _cell(sheet: Sheet, field: Field, record: Record, ticks: Mapping[bool, str], locked: frozenset[str]) -> str:
    td = '<td aria-readonly="true"' if field.id in locked else "<td"
    value = record["values"].get(field.key)
    if field.kind.is_boolean:
        return f'{td} class="boolean"{_held(field, value)}>{ticks[bool(value)]}</td>'
    if value is None:
        return f"{td}></td>"
    text = shown_text(field, record)
    if field.kind.free_text and len(text) > LONGEST_CELL:
        return f"{td} data-long>{escape(text[:LONGEST_CELL])}…</td>"
    return (
        f'{td} class="{field.kind.widget}"{_held(field, value, text)}>{cell_content(sheet, field, record, text)}</td>'
    )


def _held(field: Field, value: Any, text: str = "") -> str:
    """What the cell's editor starts from and what is copied, where that is not simply its text."""
    kind = field.kind
    is_plain = not field.editable or kind.is_text or (kind.is_ordered and not kind.has_time)
    if text == str(value) if kind.is_number else is_plain:
        return ""
    return f' data-values="{escape(json.dumps(form_texts(field, value)))}"'


def cell_content(sheet: Sheet, field: Field, record: Record, text: str) -> str:
    kind, value = field.kind, record["values"][field.key]
    if kind.has_options:
        options = value if isinstance(value, list) else [value]
        return " ".join(f'<span class="chip {colour_of(field, each)}">{escape(each)}</span>' for each in options)
    if kind.shown_by_name:
        return f'<span class="chip {kind.widget}">{escape(text[:LONGEST_CELL])}</span>'
    if kind.holds_files:
        return " ".join(
            f'<a class="chip file" tabindex="-1" href="{file_url(sheet, record, file)}">{escape(file["name"])}</a>'
            for file in value
        )
    return link_html(text, field.format, in_tab_order=False) or escape(text[:LONGEST_CELL])


def colour_of(field: Field, option: str) -> str:
    options = field.column.options
    return f"colour-{options.index(option) % _COLOURS}" if option in options else ""


def file_url(sheet: Sheet, record: Record, file: Mapping[str, Any]) -> str:
    return f"{sheet.url}/records/{record['id']}/files/{escape(file['id'])}"
