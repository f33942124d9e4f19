"""A query compiled for one person, and the statement that reads a page of it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from hashlib import sha256
from zoneinfo import ZoneInfo

from chatrooms.expressions import Value, types
from chatrooms.expressions.sql import local_date
from chatrooms.tables.queries.compiled import CompiledQuery, Json
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads import paging
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.cache import Cache
from chatrooms.tables.sql import Rows, fetch_column

Form = Callable[[Reader, CompiledQuery], str]
"""Gives the SQL that writes the result's row `t` as text."""

_CLOCK = Value("statement_timestamp()", types.DATETIME)
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_TIMED = re.compile(r"\A([0-9]{1,16})~")
"""A cursor's time needs no signature: access rules and formulas go by the real one."""
_KEPT_MB = 32
_BYTES_A_CHARACTER = 12
"""About what a compiled query holds for each character of its SQL."""


@dataclass(frozen=True)
class Statement:
    compiled: CompiledQuery
    form: Form | None
    item: str
    """A row as text."""
    table_ids: frozenset[str]
    """The tables that it reads, for its own sake or for a rule."""
    reads_time: bool
    """Whether its result can change within a day when nothing is written."""
    now: datetime | None = None
    """The time that it goes by, if it reads one."""

    @cached_property
    def digest(self) -> bytes:
        """The person and the inputs are written in the SQL wherever they matter, so equal digests mean equal pages."""
        compiled = self.compiled
        columns = [(column.name, column.type) for column in compiled.columns]
        paths = [key.path for key in compiled.keys]
        return sha256(repr((compiled.sql, self.item, columns, paths)).encode()).digest()

    def page(self, cursor: str | None, most: int) -> "Page":
        position, taken = paging.read_cursor(self.compiled.keys, _TIMED.sub("", cursor)) if cursor else (None, 0)
        return Page(self, position, taken, most)


@dataclass(frozen=True)
class Page:
    """Up to `most` rows after a position. Earlier pages have `taken` rows of the query's `limit`."""

    statement: Statement
    position: paging.Position | None
    taken: int
    most: int

    @property
    def sql(self) -> str:
        """For `fetch_batch`. It reads one row more than it needs, which shows whether there is another page."""
        compiled = self.statement.compiled
        count = self.most + 1 if compiled.limit is None else max(0, min(self.most + 1, compiled.limit - self.taken))
        if compiled.is_listing:
            found = paging.page_sql(compiled.source, compiled.condition, compiled.keys, count, self.position)
        elif self.position:
            # The rows are worked out once, however many stretches of them are looked at. No index serves them.
            keys = [replace(key, linked=None) for key in compiled.keys]
            stretches = paging.page_sql("_result", compiled.condition, keys, count, self.position)
            found = f"WITH _result AS (SELECT * FROM {compiled.source} t) {stretches}"
        else:
            found = replace(compiled, limit=count).selecting("t.*")
        return f"SELECT {self.statement.item} AS item, {paging.position_sql(compiled.keys)} AS key FROM ({found}) t"

    def cursor_after(self, rows: Rows, count: int) -> str:
        """A cursor for the rows after the first `count` that were read."""
        compiled, now = self.statement.compiled, self.statement.now
        taken = 0 if compiled.limit is None else self.taken + count
        cursor = paging.make_cursor(compiled.keys, rows[count - 1][1], taken)
        return f"{(now - _EPOCH) // _MICROSECOND}~{cursor}" if now else cursor


def time_of(cursor: str | None) -> datetime | None:
    """The time that the earlier pages went by. By a later one, rows would move past the cursor."""
    found = _TIMED.match(cursor or "")
    return _EPOCH + int(found[1]) * _MICROSECOND if found else None


_statements = Cache[Statement](_KEPT_MB * 2**20, lambda kept: len(kept.compiled.sql + kept.item) * _BYTES_A_CHARACTER)


def prepare(
    reader: Reader, query: Json, inputs: Json | None = None, form: Form | None = None, now: datetime | None = None
) -> Statement:
    """Refuses a faulty query. One that was compiled for this person, under these rules, is not compiled again."""
    # The reader's memo lasts as long as the snapshot, the person's rights and the answers to their rules stay the same.
    person = reader.conditions.memo.setdefault("person", object())
    asked = (person, form, sha256(repr((query, inputs)).encode()).digest())

    def at(now: datetime | None) -> Statement:
        def compile_and_keep() -> Statement:
            statement = _compile(reader, query, inputs, form, now)
            _statements.keep(reader.snapshot.room_id, (asked, bool(now)), now, statement)
            return statement

        if _searches(query):  # Its SQL lists the linked records that match just now.
            return _compile(reader, query, inputs, form, now)
        return _statements.get((asked, bool(now)), now, compile_and_keep)

    statement = at(None)
    if not (statement.compiled.uses_now or statement.compiled.uses_today):
        return statement
    # From a constant, a date such as last Monday is worked out once, and not for each record.
    now = now or fetch_column(f"SELECT {_CLOCK.sql}")[0]
    if statement.compiled.uses_now:
        return replace(at(now), reads_time=True)
    zone = ZoneInfo(reader.snapshot.time_zone)
    return at(datetime.combine(now.astimezone(zone).date(), time(12), zone))


def _compile(reader: Reader, query: Json, inputs: Json | None, form: Form | None, now: datetime | None) -> Statement:
    """What a statement reads is found in its SQL, where nothing that a rule or a formula brings in can be missed."""
    compiled = compile_query(query, reader, inputs, now=now)
    item = form(reader, compiled) if form else ""
    sql, snapshot = f"{compiled.sql} {item}", reader.snapshot
    reads_time = _CLOCK.sql in sql.replace(local_date(_CLOCK, snapshot.time_zone).sql, "")
    return Statement(compiled, form, item, snapshot.tables_read_by(sql), reads_time, now)


def _searches(query: object) -> bool:
    return isinstance(query, Mapping) and (bool(query.get("search")) or _searches(query.get("from")))
