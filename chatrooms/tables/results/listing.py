"""One table's records, filtered, searched and sorted: the queries of the grid, the record list and counts."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import Problem
from chatrooms.tables.queries.compiled import Json
from chatrooms.tables.queries.compiler import CompiledQuery
from chatrooms.tables.reads.alike import shared
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.record_json import record_json_sql
from chatrooms.tables.reads.records import rereading
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.results.fetching import fetch_page
from chatrooms.tables.results.running import explained, result_of, row_sql
from chatrooms.tables.results.statements import Form, Statement, prepare
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import RecordFilter, RecordQuery

MAX_SORT_KEYS = 5
_SORT_TERM = re.compile(r"(?:\[[^\]]*\]|[^,])+")
_COUNT = {"group_by": [], "select": [{"name": "Count", "value": "count($rows)"}]}


def list_records(access: RoomAccess, table_id: UUID | str, query: RecordQuery) -> bytes:
    return rereading(access, table_id, partial(page_of_records, query=query))


def page_of_records(reader: Reader, table: SnapshotTable, query: RecordQuery) -> bytes:
    """`{items, next_cursor}` as JSON. No page is kept: an index finds one as fast as a version is read."""
    form = _labelled_record_sql if query.labels else _record_sql
    page = sorted_records(reader, table, query, query.order_by, form).page(query.cursor, query.limit)
    rows, is_cut = fetch_page(reader.snapshot, page, gives_way=False)
    items = [item for item, _key in rows[: query.limit]]
    cursor = page.cursor_after(rows, len(items)) if is_cut or len(rows) > len(items) else None
    return f'{{"items":[{",".join(items)}],"next_cursor":{json.dumps(cursor)}}}'.encode()


@dataclass(frozen=True)
class Stretch:
    """Consecutive records as JSON, with their labels. It is the page that a forward read from `cursor` gives."""

    items: list[str]
    cursor: str
    """Empty at the start."""
    previous: str
    """For reading backwards from its first record. Empty at the start."""
    next: str | None


def stretch_of_records(reader: Reader, table: SnapshotTable, query: RecordQuery, backwards: bool = False) -> Stretch:
    """The records after the query's cursor, or those before it. With no cursor, the first or the last ones."""
    statement = sorted_records(reader, table, query, query.order_by, _labelled_record_sql)
    if backwards:
        keys = [key.from_the_end() for key in statement.compiled.keys]
        statement = replace(statement, compiled=replace(statement.compiled, keys=keys))
    page = statement.page(query.cursor, query.limit)
    fetch = partial(fetch_page, reader.snapshot, page, gives_way=False)
    # Under rules, a look must read no earlier than its stamp was taken.
    rows, is_cut = fetch() if reader.is_bound_in(table) else shared(page.sql, fetch, by_anyone=True)
    # Read backwards, a page needs the record before it for its own cursor.
    count = min(query.limit, max(1, len(rows) - 1) if is_cut and backwards else len(rows))
    items, goes_on = [item for item, _key in rows[:count]], is_cut or len(rows) > count
    near = page.cursor_after(rows, 1) if rows and query.cursor else None
    far = page.cursor_after(rows, count) if goes_on else None
    if not backwards:
        return Stretch(items, query.cursor or "", near or query.cursor or "", far)
    return Stretch(items[::-1], page.cursor_after(rows, count + 1) if len(rows) > count else far or "", far or "", near)


def totals_of_records(
    reader: Reader, table: SnapshotTable, matching: RecordFilter, totals: dict[str, Any], inputs: Json | None = None
) -> list[list[Any]]:
    """The rows of a grouped query over the matching records. `totals` has its `group_by` and `select`."""
    with explained(reader):
        return result_of(reader, _prepare(reader, table, matching, totals, row_sql, inputs)).rows


def count_records(access: RoomAccess, table_id: UUID | str, query: RecordFilter) -> int:
    def read(reader: Reader, table: SnapshotTable) -> int:
        return int(result_of(reader, _prepare(reader, table, query, _COUNT, row_sql)).rows[0][0])

    return rereading(access, table_id, read)


def sorted_records(
    reader: Reader, table: SnapshotTable, matching: RecordFilter, order_by: str | None, form: Form | None = None
) -> Statement:
    return _prepare(reader, table, matching, {"order_by": _sort_terms(table, order_by)} if order_by else {}, form)


def _prepare(
    reader: Reader,
    table: SnapshotTable,
    matching: RecordFilter,
    rest: dict[str, Any],
    form: Form | None,
    inputs: Json | None = None,
) -> Statement:
    """The caller wrote parameters and not a query, so a fault is refused as one in that parameter."""
    given = {"where": matching.where, "search": matching.search}
    query = {"from": table.id, **{key: text for key, text in given.items() if text and text.strip()}, **rest}
    try:
        return prepare(reader, query, inputs, form=form)
    except Refusal as refusal:
        if "errors" not in refusal.extra:
            raise
        fault = refusal.extra["errors"][0]
        problem = Problem(fault["error"], fault["message"], fault.get("hint"), fault.get("position") or 0)
        raise refusal_for(problem, fault["path"].removeprefix("query.").partition("[")[0]) from None


def _sort_terms(table: SnapshotTable, order_by: str) -> list[str]:
    """A column's name may have a comma in it."""
    if order_by.removeprefix("-") in {*table.value_keys, *(column.name for column in table.columns)}:
        return [order_by]
    terms = [term.strip() for term in _SORT_TERM.findall(order_by)]
    if len(terms) > MAX_SORT_KEYS:
        raise INVALID_REQUEST(_("order_by takes at most {limit} columns.").format(limit=MAX_SORT_KEYS))
    return terms


def _record_sql(reader: Reader, compiled: CompiledQuery) -> str:
    return record_json_sql(reader, compiled.table)


def _labelled_record_sql(reader: Reader, compiled: CompiledQuery) -> str:
    return record_json_sql(reader, compiled.table, labels=True)
