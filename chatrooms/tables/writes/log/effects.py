"""Reading a run's changes back as effects."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from chatrooms.core import json
from chatrooms.tables import limits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_batch, fetch_column
from chatrooms.tables.writes.log.images import Image, inserted_image_sql, present_image
from chatrooms.tables.writes.log.visibility import visible_changes_sql
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.schemas import Effect, Operation

# A record that a run inserted and then deleted has an entry with nothing in it.
LEFT_A_MARK = "num_nonnulls(before, after, last_id) > 0"
IMAGES_SQL = "json_build_array(before, after)::text"
_RECORDS = "(coalesce(last_id - record_id, 0) + 1)"
_TRIED = 1000


class Entry(NamedTuple):
    position: int
    table_id: str
    record_id: int
    images: str
    """JSON, as `IMAGES_SQL` makes it."""


@dataclass(frozen=True)
class EffectPage:
    effects: list[Effect]
    # Where the next page starts.
    next_position: int | None = None


class Effects(Protocol):
    def count(self) -> int: ...

    def page(self, start: int, limit: int) -> EffectPage: ...


def readable_tables(reader: Reader, table_ids: Iterable[str | UUID]) -> list[SnapshotTable]:
    """Those of a run's tables that still exist and that the person may read."""
    return [table for table in _existing(reader, table_ids) if reader.can_read(table)]


def logged_effects(reader: Reader, table_ids: Iterable[str | UUID], number: int) -> Effects:
    """What the run with this number changed in these tables, as the person sees it."""
    tables = readable_tables(reader, table_ids)
    logged = _Logged(reader, [table.id for table in tables], number)
    if not any(map(reader.hides_any, tables)):
        return logged
    return _Listed(reader, visible_changes_sql(reader, tables, f"SELECT * FROM {logged.changes_sql} ORDER BY position"))


def any_logged_sql(table_ids: Collection[str], number_sql: str) -> str:
    """A condition: the run with this number changed one of these tables."""
    return f"EXISTS (SELECT FROM {_logged_sql(table_ids, number_sql)} OFFSET 0)" if table_ids else "false"


def any_effect_sql(reader: Reader, tables: Sequence[SnapshotTable], number_sql: str) -> str:
    """A condition: the person can see a change that it made to these tables. Under rules, only its first are tried."""
    ruled = [table for table in tables if reader.hides_any(table)]
    plain = any_logged_sql({table.id for table in tables} - {table.id for table in ruled}, number_sql)
    if not ruled:
        return plain
    last_id = f"CASE WHEN last_id - record_id >= {_TRIED} THEN record_id + {_TRIED - 1} ELSE last_id END"
    first = (
        f"SELECT run_number, table_id, record_id, {last_id} AS last_id, before, after"
        f" FROM {_logged_sql((table.id for table in ruled), number_sql)} ORDER BY position LIMIT {_TRIED}"
    )
    return f"({plain} OR EXISTS ({visible_changes_sql(reader, ruled, first)} OFFSET 0))"


def _logged_sql(table_ids: Iterable[str], number_sql: str) -> str:
    return f"writes_change WHERE run_number = {number_sql} AND {among_tables(table_ids)} AND {LEFT_A_MARK}"


def held_effects(reader: Reader, run: Run, with_gated: bool) -> Effects:
    """What a waiting run would change; `with_gated`, also the changes that made it wait, in any table."""
    tables, readable = _existing(reader, run.table_ids), [table.id for table in readable_tables(reader, run.table_ids)]
    gated = f"gated AND {among_tables(table.id for table in tables)}" if with_gated else "false"
    held = _Held(reader, f"writes_heldchange WHERE run_id = '{run.id}' AND ({among_tables(readable)} OR {gated})")
    if not any(map(reader.hides_any, tables)):
        return held
    columns = f"{run.number:d} AS run_number, table_id, record_id, before, after, {gated} AS gated"
    changes = f"SELECT {columns} FROM {held.changes_sql} ORDER BY position"
    return _Listed(reader, visible_changes_sql(reader, tables, changes, is_held=True))


def _existing(reader: Reader, table_ids: Iterable[str | UUID]) -> list[SnapshotTable]:
    return list(map(reader.snapshot.table, sorted(reader.snapshot.table_ids.intersection(map(str, table_ids)))))


def operation_of(before: Image | None, after: Image | None) -> Operation:
    return "insert" if before is None else "delete" if after is None else "update"


def present(reader: Reader, entries: Iterable[Sequence[Any]]) -> list[Effect]:
    """Give it images that hold nothing hidden from the person."""
    effects = []
    for table_id, record_id, before, after in entries:
        table = reader.visible(reader.snapshot.table(table_id))
        effects.append(
            Effect(
                table_id=table_id,
                table=table.name,
                record_id=record_id,
                op=operation_of(before, after),
                before=present_image(table, before),
                after=present_image(table, after),
            )
        )
    return effects


@dataclass(frozen=True)
class _Logged:
    reader: Reader
    table_ids: list[str]
    number: int

    def count(self) -> int:
        return int(fetch_column(f"SELECT coalesce(sum({_RECORDS}), 0) FROM {self.changes_sql}")[0])

    def page(self, start: int, limit: int) -> EffectPage:
        return _page(self.reader, self._entries(start, limit + 1), limit)

    @property
    def changes_sql(self) -> str:
        return _logged_sql(self.table_ids, f"{self.number:d}")

    def _entries(self, start: int, count: int) -> Iterator[Entry]:
        changes = f"SELECT * FROM {self.changes_sql} AND {from_position(self.number, start)}"
        for images, (position, table_id, record_id, last_id) in _first(changes, count, ", last_id"):
            if last_id is None:
                yield Entry(position, table_id, record_id, images)
                continue
            low = record_id + max(0, start - position)
            ids = range(low, min(last_id + 1, low + count))
            for inserted, inserted_id in _inserted_images(self.reader.snapshot.table(table_id), self.number, ids):
                yield Entry(position + inserted_id - record_id, table_id, inserted_id, inserted)


@dataclass(frozen=True)
class _Held:
    reader: Reader
    changes_sql: str

    def count(self) -> int:
        return int(fetch_column(f"SELECT count(*) FROM {self.changes_sql}")[0])

    def page(self, start: int, limit: int) -> EffectPage:
        found = _first(f"SELECT * FROM {self.changes_sql} AND position >= {start:d}", limit + 1)
        return _page(
            self.reader,
            (Entry(position, table_id, record_id, images) for images, (position, table_id, record_id) in found),
            limit,
        )


@dataclass(frozen=True)
class _Listed:
    """Changes that have been through the rules. Positions count those shown, since a gap would tell of the others."""

    reader: Reader
    query: str

    def count(self) -> int:
        return int(fetch_column(f"SELECT count(*) FROM ({self.query}) changes")[0])

    def page(self, start: int, limit: int) -> EffectPage:
        first = f"{self.query} OFFSET {start:d} LIMIT {limit + 1:d}"
        found, _is_cut = fetch_batch(
            f"SELECT {IMAGES_SQL} AS item, json_build_array(table_id, record_id) AS key FROM ({first}) changes"
        )
        entries = (Entry(at, table_id, id_, images) for at, (images, (table_id, id_)) in enumerate(found, start))
        return _page(self.reader, entries, limit)


def _inserted_images(table: SnapshotTable, number: int, ids: range) -> list[tuple[Any, ...]]:
    """Images and ids from a run's range."""
    images, _is_cut = fetch_batch(
        f"SELECT json_build_array(NULL, {inserted_image_sql(table, 'key', str(number))})::text AS item, key"
        f" FROM generate_series({ids.start:d}::bigint, {ids.stop - 1:d}::bigint) key"
    )
    return images


def from_position(number: int, start: int) -> str:
    """A test of a run's entries. A range takes up as many positions as it has records, so `start` can be inside one."""
    covering = f"SELECT max(position) FROM writes_change WHERE run_number = {number:d} AND position <= {start:d}"
    return f"position >= coalesce(({covering}), 0) AND position + {_RECORDS} > {start:d}"


def among_tables(table_ids: Iterable[str]) -> str:
    """A test of `table_id` as text, so that the planner does not use the index to scan a table's whole history."""
    return f"table_id::text = ANY ('{{{','.join(table_ids)}}}')"


def _first(changes_sql: str, count: int, more_columns: str = "") -> list[tuple[Any, ...]]:
    """For each change: its images, and its position, table and record."""
    place = f"json_build_array(position, table_id, record_id{more_columns})"
    first = f"{changes_sql} ORDER BY position LIMIT {count:d}"
    return fetch_batch(f"SELECT {IMAGES_SQL} AS item, {place} AS key FROM ({first}) changes")[0]


def _page(reader: Reader, entries: Iterable[Entry], limit: int) -> EffectPage:
    """A page of large records ends early."""
    shown: list[tuple[Any, ...]] = []
    room_left = limits.CHARACTERS_IN_A_PAGE_OF_EFFECTS
    for entry in entries:
        if len(shown) == limit:
            return EffectPage(present(reader, shown), entry.position)
        shown.append((entry.table_id, entry.record_id, *json.loads_trusted(entry.images)))
        room_left -= len(entry.images)
        if room_left < 0:
            return EffectPage(present(reader, shown), entry.position + 1)
    return EffectPage(present(reader, shown))
