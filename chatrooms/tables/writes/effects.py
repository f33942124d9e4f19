"""Reading a run's changes back as effects."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from chatrooms.tables.snapshot import Snapshot
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.images import Image, present_image
from chatrooms.tables.writes.models import Change, HeldChange
from chatrooms.tables.writes.shapes import Effect, Operation

# A record that a run inserted and then deleted has an entry with nothing in it.
LEFT_A_MARK = Q(before__isnull=False) | Q(after__isnull=False) | Q(last_id__isnull=False)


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


def operation_of(before: Image | None, after: Image | None) -> Operation:
    return "insert" if before is None else "delete" if after is None else "update"


def present(snapshot: Snapshot, entries: Iterable[Sequence[Any]]) -> list[Effect]:
    effects = []
    for table_id, record_id, before, after in entries:
        table = snapshot.get_table(table_id)
        effects.append(
            Effect(
                table_id=table_id,
                table=table.name,
                record_id=record_id,
                op=operation_of(before, after),
                before=present_image(snapshot, table, before),
                after=present_image(snapshot, table, after),
            )
        )
    return effects


def count_logged(number: int, table_ids: Collection[str]) -> int:
    size = Coalesce(F("last_id") - F("record_id"), 0) + 1
    counts = _logged(number).values_list("table_id").annotate(size=Sum(size))
    return sum(int(size) for table_id, size in counts if str(table_id) in table_ids)


def page_logged(snapshot: Snapshot, number: int, table_ids: Collection[str], start: int, limit: int) -> EffectPage:
    """A range takes up as many positions as it has records, so a page can start inside one."""
    at_start = Change.objects.filter(run_number=number, position__lte=start).order_by("-position")
    first = at_start.values_list("position", flat=True).first() or 0
    changes = _logged(number).filter(position__gte=first, table_id__in=table_ids).order_by("position")
    found: list[tuple[int, Entry]] = []
    for change in changes[: limit + 2]:
        if change.last_id is None:
            found += [(change.position, _entry(change))] if change.position >= start else []
            continue
        low = change.record_id + max(0, start - change.position)
        for entry in inserted_entries(snapshot, change, low, min(change.last_id, low + limit)):
            found.append((change.position + entry.record_id - change.record_id, entry))
    return _page(snapshot, found, limit)


def inserted_entries(snapshot: Snapshot, span: Change, low: int, high: int) -> list[Entry]:
    """Part of a range. A record was inserted as the next run found it, or else as it stands."""
    table = snapshot.get_table(str(span.table_id))
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            SELECT wanted.id, coalesce(
                (SELECT before FROM writes_change
                 WHERE table_id = %s AND record_id = wanted.id AND run_number > %s ORDER BY run_number LIMIT 1),
                (SELECT to_jsonb(live) FROM {table.relation} live WHERE live.id = wanted.id),
                '{{}}')::text
            FROM generate_series(%s::bigint, %s::bigint) wanted (id)
            """,
            [table.id, span.run_number, low, high],
        )
        return [Entry(table.id, record_id, None, exact_json.loads(image)) for record_id, image in cursor.fetchall()]


def held_changes(snapshot: Snapshot, run_id: UUID, table_ids: Collection[str], gated: bool) -> QuerySet[HeldChange]:
    """The changes to these tables that a waiting run would make; with `gated`, also those that made it wait."""
    shown = Q(table_id__in=table_ids)
    if gated:
        shown |= Q(gated=True, table_id__in=[table.id for table in snapshot.tables])
    return HeldChange.objects.filter(shown, run_id=run_id)


def page_held(snapshot: Snapshot, changes: QuerySet[HeldChange], start: int, limit: int) -> EffectPage:
    wanted = changes.filter(position__gte=start).order_by("position")[: limit + 1]
    return _page(snapshot, [(change.position, _entry(change)) for change in wanted], limit)


def _logged(number: int) -> QuerySet[Change]:
    return Change.objects.filter(LEFT_A_MARK, run_number=number)


def _entry(change: Change | HeldChange) -> Entry:
    return Entry(str(change.table_id), change.record_id, change.before, change.after)


def _page(snapshot: Snapshot, found: list[tuple[int, Entry]], limit: int) -> EffectPage:
    effects = present(snapshot, (entry for _, entry in found[:limit]))
    return EffectPage(effects, found[limit][0] if len(found) > limit else None)
