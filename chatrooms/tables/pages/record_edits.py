"""Saving a record's form, or one cell, over what others have saved since it was shown."""

import re
from functools import partial

from django.http import HttpRequest

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import STALE_VERSION
from chatrooms.core.web.merging import Part
from chatrooms.core.web.pages.editing import merged
from chatrooms.tables.locks import busy
from chatrooms.tables.pages.cells import LONGEST_CELL, Record, form_texts, shown_text
from chatrooms.tables.pages.controls import posted_texts, read_control, read_texts
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.records import get_record
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.writes.comparison import value_in_words
from chatrooms.tables.writes.edits.records import Written, update_record

_ATTEMPTS = 10
_TITLE_LENGTH = 60


def save_edit(request: HttpRequest, sheet: Sheet, record_id: int) -> Written | None:
    """None if nothing is left to change. Each field's `-was` says what its control held at first."""
    access, table_id = sheet.access, sheet.table.id
    mine = {id_: _tidied(sheet.field(id_), texts) for id_, texts in posted_texts(request, sheet).items()}
    fields = [sheet.field(id_) for id_ in mine]
    for _attempt in range(_ATTEMPTS):
        record = json.loads(get_record(access, table_id, record_id))
        current = {field.id: _held(field, record) for field in fields}
        opened = {field.id: _opened(request, field, current[field.id]) for field in fields}
        parts = {field.id: _part(sheet, field, record) for field in fields}
        result = merged(request, mine, current, parts, opened=opened)
        if not (values := read_texts(sheet, {id_: texts for id_, texts in result.items() if texts != current[id_]})):
            return None
        try:
            return update_record(access, table_id, record_id, values, expected_version=record["version"], source="page")
        except Refusal as refusal:
            if refusal.kind != STALE_VERSION:
                raise
    raise busy()


def _part(sheet: Sheet, field: Field, record: Record) -> Part:
    """The field as a `Part`, named with its record, since in the grid the person may have moved to another row."""
    label = label_column(sheet.table)
    title = shown_text(sheet.fields[label.id], record)[:_TITLE_LENGTH] if label else ""
    name = f"{title} #{record['id']} › {field.name}".lstrip()
    return Part(name, "members" if field.kind.is_list else "value", partial(_in_words, sheet, field))


def _in_words(sheet: Sheet, field: Field, texts: list[str]) -> str:
    try:
        return value_in_words(sheet.access, sheet.table, field.column, read_control(field, texts))
    except BadValue:
        return "".join(texts)


def _held(field: Field, record: Record) -> list[str]:
    return _tidied(field, form_texts(field, record["values"].get(field.key)))


def _opened(request: HttpRequest, field: Field, current: list[str]) -> list[str]:
    was = _tidied(field, request.POST.getlist(f"{field.id}-was"))
    # The grid shows only the start of a long text.
    is_cut = was and current and len(was[0]) > LONGEST_CELL // 2 and was[0].endswith("…")
    return current if is_cut and current[0].startswith(was[0][:-1]) else was


def _tidied(field: Field, texts: list[str]) -> list[str]:
    """One spelling for each value, so that 3.5 and 3.50 are no change. What cannot be read stays as it is."""
    texts = [re.sub(r"\r\n?", "\n", text) for text in texts if text]
    if field.kind.is_list:
        return texts
    try:
        value = read_control(field, texts)
    except BadValue:
        return texts
    return form_texts(field, value)
