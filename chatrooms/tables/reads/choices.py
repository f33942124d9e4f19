"""Records for a person to choose from: the best matches first, each with a few cells that tell it from its twins."""

from collections import Counter, defaultdict
from typing import Any, TypedDict

from chatrooms.core.folding import fold
from chatrooms.expressions import quote, to_text
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.labels import label_column, label_sql, reference_label_sql, shortened
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.search import contains_sql, own_text_sql, search_sql, with_own_text
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import Rows

SHOWN_DETAILS = 3
LONGEST_SEARCH = 200
_READ_DETAILS = 12
_DETAIL_LENGTH = 60
_RANKED = 200
"""So many matches are ranked, which keeps a common word as quick as a rare one."""


class Choice(TypedDict):
    id: int
    label: str
    detail: str


def choices_sql(
    reader: Reader, table: SnapshotTable, text: str, limit: int, *, among: str = "true", follows_links: bool = True
) -> str:
    """Rows of id, label, details and rank, for `as_choices`. `among` is a condition on the record `t`.

    Someone who may not read the table is given labels alone, and only those are searched.
    """
    table, text = reader.visible(table), text.strip()[:LONGEST_SEARCH]
    label = label_sql(reader, table, "t")
    in_label = " AND ".join(contains_sql(label, word) for word in text.split()[:8]) or "true"
    tests = [in_label]
    if text and reader.can_read(table):
        tests = [(search_sql if follows_links else own_text_sql)(reader, table, text)]
        if (column := label_column(table)) and column not in with_own_text(table):
            tests.append(in_label)
    tests += _exact_tests(reader, table, text)
    found = " || ".join(
        f"ARRAY(SELECT t.id FROM {reader.rows(table)} t WHERE ({among}) AND ({test}) ORDER BY t.id LIMIT {_RANKED})"
        for test in tests
    )
    typed = f"fold_text({quote(text)})"
    rank = (
        f"CASE WHEN fold_text({label}) = {typed} OR '#' || t.id = {typed} THEN 0"
        f" WHEN starts_with(fold_text({label}), {typed}) THEN 1 WHEN {in_label} THEN 2 ELSE 3 END"
    )
    details = ", ".join(details_sql(reader, table, _READ_DETAILS))
    return (
        f"SELECT t.id, {shortened(label)}, ARRAY[{details}]::text[], {rank if text else '0'} AS rank"
        f" FROM {reader.source(table)} t WHERE t.id = ANY({found}) ORDER BY rank, t.id LIMIT {limit:d}"
    )


def helpful_indexes(table: SnapshotTable) -> set[Wish]:
    label = label_column(table)
    return {Wish("search", table.id), *([Wish("lookup", table.id, label.id)] if label else [])}


def details_sql(reader: Reader, table: SnapshotTable, count: int) -> list[str]:
    """The first cells of the record `t` other than its label, as short texts."""
    label = label_column(table)
    others = [each for each in table.stored_columns if each != label]
    telling = [each for each in others if _tells(reader, each)]
    values = [reader.column(column.id).value for column in telling[:count] if reader.can_read(table)]
    texts = (reference_label_sql(reader, value) or to_text(value, reader.snapshot.time_zone) for value in values)
    return [f"left({text}, {_DETAIL_LENGTH})" for text in texts]


def _tells(reader: Reader, column: SnapshotColumn) -> bool:
    """A link to a table that the reader may not read would show only as a number."""
    if column.link_table_id:
        return reader.can_read(reader.snapshot.table(column.link_table_id))
    return not (column.kind.holds_files or column.kind.is_boolean)


def as_choices(rows: Rows) -> list[Choice]:
    """Twins show the cells in which they differ, and their numbers if they still read the same."""
    twins = defaultdict(list)
    for _id, label, cells, *_rest in rows:
        twins[fold(label)].append(cells)
    differing = {label: [len({*cells}) > 1 for cells in zip(*each, strict=True)] for label, each in twins.items()}
    choices = [Choice(id=row[0], label=row[1], detail=_detail(row[2], differing[fold(row[1])])) for row in rows]
    counts = Counter((fold(each["label"]), each["detail"]) for each in choices)
    for each in choices:
        if counts[fold(each["label"]), each["detail"]] > 1:
            each["detail"] = f"{each['detail']} · #{each['id']}".removeprefix(" · ")
    return choices


def _detail(cells: list[Any], differs: list[bool]) -> str:
    filled = sorted((place for place, cell in enumerate(cells) if cell), key=lambda place: not differs[place])
    return " · ".join(cells[place] for place in sorted(filled[:SHOWN_DETAILS]))


def _exact_tests(reader: Reader, table: SnapshotTable, text: str) -> list[str]:
    """Record 12 must be found however many others have a 12 in them."""
    number, label = text.removeprefix("#"), label_column(table)
    is_number = number.isascii() and number.isdigit() and len(number) < 19
    if is_number and (number != text or label is None):
        return [f"t.id = {number}"]
    if label and text and (label.kind.is_text or (label.kind.is_whole_number and is_number)):
        return [f"{reader.stored_cell(label, 't')} = {quote(text)}"]
    return []
