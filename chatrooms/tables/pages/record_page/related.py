"""The records that link to one record, and their totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from chatrooms.core import json
from chatrooms.tables.pages.cells import Record, shown_text
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.record_page.values import Shown, label_field, record_url, title_of
from chatrooms.tables.reads.labels import is_numbering
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.listing import page_of_records
from chatrooms.tables.results.running import run_query
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import RecordQuery

FIRST_ROWS = 100
MOST_ROWS = 1000
MOST_COLUMNS = 7
"""So many fit across a sheet of paper."""
_RATES = re.compile(
    r"\b(price|rate|discount|percent(age)?|per|each|average|ratio|level|year|age|rating|unit cost)\b|%"
    r"|單價|售價|定價|價格|折扣|率|平均|年份|年度|年齡",
    re.IGNORECASE,
)
_CODES = re.compile(r"\b(code|zip|phone|fax|extension)\b|代碼|電話|分機", re.IGNORECASE)
_SUMS = re.compile(r"total|amount|總|合計|小計|金額", re.IGNORECASE)
_WORD_BREAKS = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Relation:
    """A link column that leads to the record's table."""

    table: SnapshotTable
    link: SnapshotColumn
    title: str


@dataclass(frozen=True)
class Line:
    url: str
    title: str
    cells: list[Shown]


@dataclass(frozen=True)
class Related:
    label: Field | None
    fields: list[Field]
    lines: list[Line]
    count: int
    totals: list[str]
    """For each field, over all the records and not only those listed. Empty where it has none."""
    columns_left_out: int


def relations_to(reader: Reader, target: SnapshotTable) -> list[Relation]:
    relations = []
    for table in map(reader.visible, filter(reader.can_read, reader.snapshot.tables)):
        links = [column for column in table.columns if column.link_table_id == target.id]
        is_plain = len(links) == 1 and table.id != target.id
        relations += [
            Relation(table, each, table.name if is_plain else f"{table.name} · {each.name}") for each in links
        ]
    return relations


def read_related(sheet: Sheet, link: Field, record_id: int, limit: int) -> Related:
    """`sheet` is the table that has the link."""
    where, label = f"$row.{link.id} = {record_id:d}", label_field(sheet)
    page = page_of_records(sheet.reader, sheet.table, RecordQuery(where=where, limit=limit, labels=True))
    records = json.loads(page)["items"]
    filled = [field for field in sheet.fields.values() if field not in (link, label) and _is_filled(field, records)]
    fields = _fitting(filled, MOST_COLUMNS - bool(label))
    summed = [field for field in fields if adds_up(field)]
    sums = [{"name": field.id.upper(), "value": f"sum($rows.{field.id})"} for field in summed]
    query = {"from": sheet.table.id, "where": where, "group_by": []}
    counted = {"name": "Count", "value": "count($rows)"}
    count, *figures = run_query(sheet.access, query | {"select": [counted, *sums]}).rows[0]
    totals = {"values": {field.key: figure for field, figure in zip(summed, figures, strict=True)}}
    lines = [
        Line(
            record_url(sheet.access, sheet.table.id, record["id"]),
            title_of(sheet, record),
            [Shown(sheet, field, record) for field in fields],
        )
        for record in records
    ]
    texts = [shown_text(field, totals) for field in fields]
    return Related(label, fields, lines, count, texts if summed else [], len(filled) - len(fields))


def adds_up(field: Field) -> bool:
    """Quantities and amounts do. The sum of unit prices, rates or serial numbers would mean nothing."""
    if not field.kind.is_number or field.column.unique or is_numbering(field.name):
        return False
    words = _WORD_BREAKS.sub(" ", field.name)
    is_code = field.kind.is_whole_number and _CODES.search(words)
    return bool(_SUMS.search(words)) or not (is_code or _RATES.search(words))


def _is_filled(field: Field, records: Sequence[Record]) -> bool:
    return any(record["values"].get(field.key) not in (None, []) for record in records)


def _fitting(fields: list[Field], count: int) -> list[Field]:
    """The first columns, but with the last amounts, which is where a table tends to keep its totals."""
    amounts = [field for field in fields if adds_up(field)][-2:]
    kept = amounts + [field for field in fields if field not in amounts][: count - len(amounts)]
    return [field for field in fields if field in kept]
