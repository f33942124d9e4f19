"""Runs a query for a person, with their rights. It takes no writer's lock and logs no run."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from django.db import DatabaseError, connection, transaction

from chatrooms.core import json
from chatrooms.core.errors.tables import QUERY_FAILED
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import Value, run_failure, to_json, types
from chatrooms.tables import sql
from chatrooms.tables.queries.compiled import CompiledQuery, Json, ResultColumn
from chatrooms.tables.reads.alike import note_sql
from chatrooms.tables.reads.labels import reference_label_sql, shortened
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading, require_current
from chatrooms.tables.results.cache import Cache
from chatrooms.tables.results.fetching import fetch_page, too_large
from chatrooms.tables.results.schemas import PAGE_SIZE
from chatrooms.tables.results.statements import Statement, prepare, time_of
from chatrooms.tables.results.versions import current_version
from chatrooms.tables.schema.column_types import kind_of_result
from chatrooms.tables.sql import Rows, sqlstate

_KEPT_MB = 64
_PAGES_AHEAD = 50
_ROWS_AHEAD = 50_000

pages = Cache[bytes](_KEPT_MB * 2**20, len)


@dataclass(frozen=True)
class Result:
    """One page of a query's result."""

    columns: tuple[ResultColumn, ...]
    table_ids: frozenset[str]
    """The tables that its SQL reads, rules included. The person may not know of them all."""
    body: bytes
    """As REST gives it."""

    @cached_property
    def _parts(self) -> dict[str, Any]:
        return dict(json.loads_trusted(self.body.decode()))

    @property
    def rows(self) -> list[list[Any]]:
        return self._parts["rows"]

    @property
    def labels(self) -> list[list[str | None]] | None:
        """If asked for: beside each value, the text that stands for a linked record or a user."""
        return self._parts.get("labels")

    @property
    def records(self) -> list[dict[str, int]] | None:
        """Where each row is a record, its `id` and `version`."""
        return self._parts.get("records")

    @property
    def next_cursor(self) -> str | None:
        return self._parts.get("next_cursor")


def run_query(
    access: RoomAccess,
    query: Json,
    inputs: Json | None = None,
    *,
    cursor: str | None = None,
    page_size: int = PAGE_SIZE,
    labels: bool = False,
) -> Result:
    """`query` names things by name or by id. Asking again costs one small statement until something changes."""

    def read(reader: Reader) -> Result:
        with explained(reader):
            statement = prepare(reader, query, inputs, labelled_row_sql if labels else row_sql, time_of(cursor))
            return result_of(reader, statement, cursor, page_size)

    return reading(access, read)


def result_of(reader: Reader, statement: Statement, cursor: str | None = None, size: int = PAGE_SIZE) -> Result:
    """For a statement made with `row_sql` or `labelled_row_sql`."""
    # A caller's transaction may see its own writes, whose runs have not yet replaced any version.
    if statement.reads_time or connection.in_atomic_block:
        body = _read_pages(reader, statement, cursor, size, count=1)[cursor]
    else:
        body = _cached_page(reader, statement, cursor, size)
    return Result(tuple(statement.compiled.columns), statement.table_ids, body)


@contextmanager
def explained(reader: Reader) -> Iterator[None]:
    """Refuses a query that fails on a value, once it is known that the value is one which the person can see."""
    try:
        with transaction.atomic() if connection.in_atomic_block else nullcontext():
            yield
    except DatabaseError as error:
        details = getattr(error.__cause__, "diag", None)
        failure = details and run_failure(sqlstate(error), details.message_primary, details.message_detail)
        if not failure or reader.careful is not reader:
            raise
        require_current(reader.snapshot)
        code, message = failure
        raise QUERY_FAILED(message, **({"limit": "size"} if code == "limit_exceeded" else {})) from None


def _cached_page(reader: Reader, statement: Statement, cursor: str | None, size: int) -> bytes:
    note_sql(statement.compiled.sql, statement.item)
    version = current_version(reader.snapshot, statement.table_ids)

    def key(at: str | None) -> Hashable:
        return statement.digest, size, at and sha256(at.encode()).digest()

    def read_and_keep() -> bytes:
        # Groups are worked out whole for any page of them, so whoever turns a page is read the next ones too.
        is_read_ahead = cursor and not statement.compiled.is_listing
        count = max(1, min(_PAGES_AHEAD, _ROWS_AHEAD // size)) if is_read_ahead else 1
        bodies = _read_pages(reader, statement, cursor, size, count)
        # If the version has moved meanwhile, the rows may be of the later one.
        if current_version(reader.snapshot, statement.table_ids) == version:
            for at, body in reversed(bodies.items()):
                pages.keep(reader.snapshot.room_id, key(at), version, body)
        return bodies[cursor]

    return pages.get(key(cursor), version, read_and_keep)


def _read_pages(
    reader: Reader, statement: Statement, cursor: str | None, size: int, count: int
) -> dict[str | None, bytes]:
    """The bodies of up to `count` pages from the cursor on, each by its own cursor."""
    page = statement.page(cursor, size * count)
    rows, is_cut = fetch_page(reader.snapshot, page, gives_way=True)
    if is_cut and len(rows) < size:
        raise too_large(sql.READ_MB)
    bodies = {}
    for end in range(size, size * count + 1, size):
        if is_cut and end > len(rows):
            break
        following = page.cursor_after(rows, end) if is_cut or end < len(rows) else None
        bodies[cursor] = _body(statement, rows[end - size : end], following)
        if not (cursor := following):
            break
    return bodies


def row_sql(reader: Reader, compiled: CompiledQuery) -> str:
    """A row's parts, each as JSON on a line of its own: its values, and its record if it is one."""
    zone = reader.snapshot.time_zone
    values = _array_sql([to_json(Value(column.sql, column.type), zone, "json") for column in compiled.columns])
    record = """concat('{"id":', t.id, ',"version":', t.version, '}')""" if compiled.has_records else "''"
    return f"{values} || chr(10) || {record}"


def labelled_row_sql(reader: Reader, compiled: CompiledQuery) -> str:
    """Like `row_sql`, with a third line for the row's labels."""
    labels = (reference_label_sql(reader, Value(column.sql, column.type)) for column in compiled.columns)
    shown = _array_sql([f"to_json({shortened(label)})" if label else "NULL" for label in labels])
    return f"{row_sql(reader, compiled)} || chr(10) || {shown}"


def _array_sql(values: list[str]) -> str:
    items = ", ".join(f"({value})::text" for value in values)
    return f"'[' || array_to_string(ARRAY[{items}]::text[], ',', 'null') || ']'"


def _body(statement: Statement, rows: Rows, next_cursor: str | None) -> bytes:
    compiled = statement.compiled
    names = ["rows", "records" if compiled.has_records else "", "labels" if statement.form is labelled_row_sql else ""]
    lines = [item.split("\n") for item, _key in rows]
    parts = "".join(f'"{name}":[{",".join([each[at] for each in lines])}],' for at, name in enumerate(names) if name)
    columns = json.dumps_text([{"name": column.name, "type": type_name(column.type)} for column in compiled.columns])
    return f'{{"columns":{columns},{parts}"next_cursor":{json.dumps_text(next_cursor)}}}'.encode()


def type_name(of_values: types.Type) -> str:
    """The type's name, as a formula's `value_type` gives it."""
    return "object" if isinstance(of_values, types.ObjectType) else kind_of_result(of_values).name
