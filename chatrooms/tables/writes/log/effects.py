"""Reading a run's changes back as effects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import limits
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_batch, fetch_column
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.log.images import Image, present_image
from chatrooms.tables.writes.schemas import Effect, Operation

# A record that a run inserted and then deleted has an entry with nothing in it.
LEFT_A_MARK = "num_nonnulls(before, after, last_id) > 0"
IMAGES_SQL = "json_build_array(before, after)::text"
_RECORDS = "(coalesce(last_id - record_id, 0) + 1)"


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


def readable_among(access: RoomAccess, snapshot: Snapshot, table_ids: Iterable[str | UUID]) -> list[str]:
    """Those of a run's tables that still exist and that the caller may read."""
    existing = snapshot.table_ids.intersection(map(str, table_ids))
    return [table_id for table_id in sorted(existing) if can_read(access, snapshot.table(table_id))]


def operation_of(before: Image | None, after: Image | None) -> Operation:
    return "insert" if before is None else "delete" if after is None else "update"


def present(snapshot: Snapshot, entries: Iterable[Sequence[Any]]) -> list[Effect]:
    effects = []
    for table_id, record_id, before, after in entries:
        table = snapshot.table(table_id)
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
class Logged:
    """What the run with this number changed in these tables."""

    snapshot: Snapshot
    table_ids: list[str]
    number: int

    def count(self) -> int:
        return int(fetch_column(f"SELECT coalesce(sum({_RECORDS}), 0) FROM {self._changes_sql}")[0])

    def page(self, start: int, limit: int) -> EffectPage:
        return _page(self.snapshot, self._entries(start, limit + 1), limit)

    @property
    def _changes_sql(self) -> str:
        return f"writes_change WHERE run_number = {self.number:d} AND {_among(self.table_ids)} AND {LEFT_A_MARK}"

    def _entries(self, start: int, count: int) -> Iterator[Entry]:
        """A range takes up as many positions as it has records, so a page can start inside one."""
        covering = (
            f"SELECT max(position) FROM writes_change WHERE run_number = {self.number:d} AND position <= {start:d}"
        )
        from_start = f"position >= coalesce(({covering}), 0) AND position + {_RECORDS} > {start:d}"
        changes = f"SELECT * FROM {self._changes_sql} AND {from_start}"
        for images, (position, table_id, record_id, last_id) in _first(changes, count, ", last_id"):
            if last_id is None:
                yield Entry(position, table_id, record_id, images)
                continue
            low = record_id + max(0, start - position)
            ids = range(low, min(last_id + 1, low + count))
            for inserted, inserted_id in inserted_images(self.snapshot.table(table_id), self.number, ids):
                yield Entry(position + inserted_id - record_id, table_id, inserted_id, inserted)


@dataclass(frozen=True)
class Held:
    """What a waiting run would change in these tables; `with_gated`, also the changes that made it wait."""

    snapshot: Snapshot
    table_ids: list[str]
    run_id: UUID
    with_gated: bool

    def count(self) -> int:
        return int(fetch_column(f"SELECT count(*) FROM {self._changes_sql}")[0])

    def page(self, start: int, limit: int) -> EffectPage:
        found = _first(f"SELECT * FROM {self._changes_sql} AND position >= {start:d}", limit + 1)
        return _page(
            self.snapshot,
            (Entry(position, table_id, record_id, images) for images, (position, table_id, record_id) in found),
            limit,
        )

    @property
    def _changes_sql(self) -> str:
        gated = f" OR gated AND {_among(table.id for table in self.snapshot.tables)}" if self.with_gated else ""
        return f"writes_heldchange WHERE run_id = '{self.run_id}' AND ({_among(self.table_ids)}{gated})"


def inserted_images(table: SnapshotTable, number: int, ids: range) -> list[tuple[Any, ...]]:
    """Images and ids from a run's range. A record was inserted as the next run found it, or else as it stands."""
    images, _is_cut = fetch_batch(
        f"""
        SELECT json_build_array(NULL, coalesce(
            (SELECT before FROM writes_change
             WHERE table_id = '{table.id}' AND record_id = key AND run_number > {number:d} ORDER BY run_number LIMIT 1),
            (SELECT to_jsonb(live) FROM {table.relation} live WHERE live.id = key),
            '{{}}'))::text AS item, key
        FROM generate_series({ids.start:d}::bigint, {ids.stop - 1:d}::bigint) key"""
    )
    return images


def _among(table_ids: Iterable[str]) -> str:
    """As text, a table's id cannot tempt the planner into that table's whole history."""
    return f"table_id::text = ANY ('{{{','.join(table_ids)}}}')"


def _first(changes_sql: str, count: int, more_columns: str = "") -> list[tuple[Any, ...]]:
    """For each change: its images, and its position, table and record."""
    place = f"json_build_array(position, table_id, record_id{more_columns})"
    first = f"{changes_sql} ORDER BY position LIMIT {count:d}"
    return fetch_batch(f"SELECT {IMAGES_SQL} AS item, {place} AS key FROM ({first}) changes")[0]


def _page(snapshot: Snapshot, entries: Iterable[Entry], limit: int) -> EffectPage:
    """A page of large records ends early."""
    shown: list[tuple[Any, ...]] = []
    room_left = limits.CHARACTERS_IN_A_PAGE_OF_EFFECTS
    for entry in entries:
        if len(shown) == limit:
            return EffectPage(present(snapshot, shown), entry.position)
        shown.append((entry.table_id, entry.record_id, *exact_json.loads(entry.images)))
        room_left -= len(entry.images)
        if room_left < 0:
            return EffectPage(present(snapshot, shown), entry.position + 1)
    return EffectPage(present(snapshot, shown))
