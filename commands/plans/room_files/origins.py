"""What earlier imports from a file's room brought: it tells renames, what to prune and what has drifted."""

from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from typing import Any

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from commands.plans.engine.carrying_out import Outcome
from commands.plans.engine.changes import change_of
from commands.plans.engine.entries import Draft, Entry
from commands.plans.models import Origin
from commands.plans.parts.base import PARTS, Part, Thing, read_things, row_of
from commands.plans.parts.tables import TABLES
from commands.plans.references import Directory
from commands.plans.room_files.keys import Keys
from commands.plans.room_files.merging import merged, still_brought
from commands.plans.schemas import Change, Object


class Origins:
    def __init__(self, access: RoomAccess, source: str | None, draft: Draft) -> None:
        """`source` is None for a file without keys."""
        self.access, self.source, self.draft = access, source, draft
        rows = Origin.objects.filter(chatroom=access.room_id, source=source).order_by("created_at", "key")
        self.rows = {(row.kind, row.key): row for row in (rows if source else ())}
        self.of: dict[Entry, Origin] = {}

    def recognise(self, *, prune: bool) -> None:
        """Tell each entry the thing that has its key, and how to lay the file's values over that."""
        keys, access, tables = Keys(self.access.room_id), self.access, room_snapshot(self.access).tables
        for part in PARTS.values():
            ids = part.ids_of(access, tables) if part.in_table else part.names(access, "")
            known = {key: id_ for id_ in ids for key in keys.all_of(part.kind, id_)}
            for entry in self.draft.of(part):
                if part.is_single and entry.table:
                    entry.key = entry.table.key
                if origin := self.rows.get((part.kind, entry.key or "")):
                    self.of[entry] = origin
                entry.thing_id = "" if part.is_single else known.get(entry.key or "", "")
                entry.adjust = partial(merged, part, origin.written if origin and prune else None)

    def left_over(self, spared_keys: set[str], *, prune: bool) -> list[Change]:
        """What the file no longer has. With `prune` it is given entries that remove it, and none is listed."""
        directory, listed = Directory(self.access), []
        tables = {entry.thing_id: entry for entry in self.draft.of(TABLES)}
        for part, origin, thing in list(self._absent()):
            table = tables.get(thing.table_id) if part.in_table else None
            if origin.key in spared_keys or (part.in_table and (table is None or table.remove)):
                continue
            if prune:
                name = str(thing.value.get(part.name_key, ""))
                entry = Entry(part, part.section, name, thing.value, table=table, remove=True, thing_id=thing.id)
                self.of[entry] = origin
                self.draft.entries.append(entry)
            elif change := change_of(directory, part, thing, None, table.name if table else ""):
                listed.append(change)
        return listed

    def _absent(self) -> Iterator[tuple[Part, Origin, Thing]]:
        for part in PARTS.values():
            entries = self.draft.of(part)
            keys, ids = {entry.key for entry in entries}, {entry.thing_id for entry in entries}
            # One that was made anew under the same name takes the earlier one's place, and keeps its data.
            names = {(entry.table_id, entry.name) for entry in entries if not entry.thing_id}
            gone = (row for (kind, key), row in self.rows.items() if kind == part.kind and key not in keys)
            rows = {row.thing_id: row for row in gone if row.thing_id not in ids}
            things = read_things(self.access, part, rows.keys())
            for thing in (things[id_] for id_ in rows if id_ in things):
                if (thing.table_id if part.in_table else "", thing.value.get(part.name_key, "")) not in names:
                    yield part, rows[thing.id], thing

    def drift(self, changes: dict[Entry, Change]) -> list[Change]:
        """Those of the changes that overwrite what was changed in this room, each with just those `fields`."""
        drifted = []
        for entry, change in changes.items():
            if not (origin := self.of.get(entry)):
                continue
            if entry.old is None:
                drifted += [] if entry.table and entry.table.is_new else [change]
            elif entry.old.id == origin.thing_id:
                edited = _edited(entry.part, origin, entry.old)
                if fields := [key for key in edited if _overwrites(change, key, origin.written.get(key))]:
                    drifted.append(change.model_copy(update={"fields": fields}))
        return drifted

    def remember(self, outcome: Outcome) -> dict[str, Object | None]:
        """Gives the earlier row of each that it wrote, for an undo."""
        earlier: dict[str, Object | None] = {}
        fresh, removed = [], []
        by_thing = {(row.kind, row.thing_id): row for row in self.rows.values()}
        for entry in outcome.work.sound if self.source else ():
            # A thing that was made anew in the file's room has another key now.
            origin = self.of.get(entry) or by_thing.get((entry.part.kind, entry.thing_id))
            change = outcome.by_entry.get(entry)
            if entry.key and entry.new:
                row = self._row(entry, entry.new, origin, change)
                if origin and all(getattr(row, each) == getattr(origin, each) for each in _COMPARED):
                    continue
                fresh.append(row)
                earlier[str(row.id)] = None
            if origin:
                removed.append(origin.id)
                earlier[str(origin.id)] = row_of(origin)
        Origin.objects.filter(id__in=removed).delete()
        Origin.objects.bulk_create(fresh)
        return earlier

    def _row(self, entry: Entry, thing: Thing, origin: Origin | None, change: Change | None) -> Origin:
        part = entry.part
        written = part.defaults | {key: each for key, each in entry.written.items() if key in thing.value}
        digests = _digests(part, thing)
        if origin and entry.old:
            written = still_brought(part, origin.written, written, thing.value)
            # What was changed here and left alone by this file is still to be guarded from the next.
            edited = set(_edited(part, origin, entry.old)) - set(change.fields if change else ())
            kept = (key for key in edited & origin.written.keys() if written.get(key) == origin.written[key])
            digests |= {key: origin.digests[key] for key in kept}
        row = Origin(chatroom_id=self.access.room_id, source=self.source or "", kind=part.kind, key=entry.key or "")
        row.thing_id, row.written, row.digests = thing.id, _without_requests(part, written), digests
        return row


_COMPARED = ("key", "thing_id", "written", "digests")


def _without_requests(part: Part, written: Object) -> Object:
    """These keys may have been filled in with secrets."""
    return {key: each for key, each in written.items() if key not in (*part.verbatim, "definition", "actions")}


def _digests(part: Part, thing: Thing) -> dict[str, str]:
    own = {key: each for key, each in thing.state.items() if key not in (*part.local, "column_order")}
    return {key: sha256(json.dumps(each)).hexdigest()[:16] for key, each in own.items()}


def _edited(part: Part, origin: Origin, thing: Thing) -> list[str]:
    return [key for key, digest in _digests(part, thing).items() if origin.digests.get(key, digest) != digest]


def _overwrites(change: Change, key: str, brought: Any) -> bool:
    if change.new is None:
        return True
    old, new = (change.old or {}).get(key), change.new.get(key)
    if all(isinstance(each, list) for each in (brought, old, new)):
        # What was only added to a list, and stays in it, is not overwritten.
        return key in change.fields and not (all(each in old for each in brought) and all(each in new for each in old))  # type: ignore[operator, union-attr]
    return key in change.fields
