"""Reading a run's changes back as effects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from chatrooms.core.access import RoomAccess
from chatrooms.tables.rights import can_read
from chatrooms.tables.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_all
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.images import Image, present_image
from chatrooms.tables.writes.models import Change, HeldChange
from chatrooms.tables.writes.shapes import Effect, Operation

# A record that a run inserted and then deleted has an entry with nothing in it.
LEFT_A_MARK = Q(before__isnull=False) | Q(after__isnull=False) | Q(last_id__isnull=False)

# From the entry that covers `start`. As text, the table's id cannot tempt the planner into that table's whole history.
_ENTRIES_FROM = """
    SELECT position, table_id::text, record_id, last_id, json_build_array(before, after)::text FROM writes_change
    WHERE run_number = %(number)s AND table_id::text = ANY (%(tables)s) AND num_nonnulls(before, after, last_id) > 0
      AND position >= (SELECT coalesce(max(position), 0) FROM writes_change
                       WHERE run_number = %(number)s AND position <= %(start)s)
    ORDER BY position LIMIT %(most)s"""


class Entry(NamedTuple):
    table_id: str
    record_id: int
    before: Image | None
    after: Image | None


@dataclass(frozen=True)
class EffectPage:
    effects: list[Effect]
    # Where the next page starts.
    next_position: int | None = None


def readable_among(access: RoomAccess, snapshot: Snapshot, table_ids: Iterable[str | UUID]) -> list[str]:
    """Those of a run's tables that still exist and that the caller may read."""
    wanted = set(map(str, table_ids))
    return [table.id for table in snapshot.tables if table.id in wanted and can_read(access, table)]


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
        size = Coalesce(F("last_id") - F("record_id"), 0) + 1
        changes = Change.objects.filter(LEFT_A_MARK, run_number=self.number)
        counts = changes.values_list("table_id").annotate(size=Sum(size))
        return sum(int(size) for table_id, size in counts if str(table_id) in self.table_ids)

    def page(self, start: int, limit: int) -> EffectPage:
        return _page(self.snapshot, self._entries(start, limit + 1), limit)

    def _entries(self, start: int, count: int) -> Iterator[tuple[int, Entry]]:
        """A range takes up as many positions as it has records, so a page can start inside one."""
        wanted = {"number": self.number, "tables": self.table_ids, "start": start, "most": count + 1}
        for position, table_id, record_id, last_id, images in fetch_all(_ENTRIES_FROM, wanted):
            if last_id is not None:
                low = record_id + max(0, start - position)
                table = self.snapshot.table(table_id)
                for entry in inserted_entries(table, self.number, low, min(last_id, low + count - 1)):
                    yield position + entry.record_id - record_id, entry
            elif position >= start:
                yield position, Entry(table_id, record_id, *exact_json.loads(images))


@dataclass(frozen=True)
class Held:
    """What a waiting run would change in these tables; `with_gated`, also the changes that made it wait."""

    snapshot: Snapshot
    table_ids: list[str]
    run_id: UUID
    with_gated: bool

    def count(self) -> int:
        return self._changes().count()

    def page(self, start: int, limit: int) -> EffectPage:
        changes = self._changes().filter(position__gte=start).order_by("position")[: limit + 1]
        found = (
            (each.position, Entry(str(each.table_id), each.record_id, each.before, each.after)) for each in changes
        )
        return _page(self.snapshot, found, limit)

    def _changes(self) -> QuerySet[HeldChange]:
        shown = Q(table_id__in=self.table_ids)
        if self.with_gated:
            shown |= Q(gated=True, table_id__in=[table.id for table in self.snapshot.tables])
        return HeldChange.objects.filter(shown, run_id=self.run_id)


def inserted_entries(table: SnapshotTable, number: int, low: int, high: int) -> list[Entry]:
    """Part of a range that a run inserted. A record was inserted as the next run found it, or else as it stands."""
    images = fetch_all(
        f"""
        SELECT wanted.id, coalesce(
            (SELECT before FROM writes_change
             WHERE table_id = %s AND record_id = wanted.id AND run_number > %s ORDER BY run_number LIMIT 1),
            (SELECT to_jsonb(live) FROM {table.relation} live WHERE live.id = wanted.id),
            '{{}}')::text
        FROM generate_series(%s::bigint, %s::bigint) wanted (id)
        """,
        [table.id, number, low, high],
    )
    return [Entry(table.id, record_id, None, exact_json.loads(image)) for record_id, image in images]


def _page(snapshot: Snapshot, entries: Iterable[tuple[int, Entry]], limit: int) -> EffectPage:
    found = list(islice(entries, limit + 1))
    effects = present(snapshot, (entry for _, entry in found[:limit]))
    return EffectPage(effects, found[limit][0] if len(found) > limit else None)
