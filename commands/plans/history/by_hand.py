"""Puts a change that was no plan into the room's history, by reading what it touches before and after."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.plans.engine.changes import change_of
from commands.plans.models import AppliedPlan
from commands.plans.parts.base import PARTS, Thing, read_things
from commands.plans.references import Directory
from commands.plans.schemas import Change

_Found = dict[tuple[str, str], tuple[Thing, str]]
"""By kind and id: each thing, and the name of its table."""


def watch(access: RoomAccess, kind: str, ids: Collection[str]) -> Callable[[], None]:
    """Gives the function to call once the change is made. For triggers, `ids` are those of their tables."""
    before = _read(access, kind, ids)

    def record() -> None:
        now = refreshed(access)
        if changes := _changes(Directory(now), before, _read(now, kind, ids)):
            stored = [change.stored() for change in changes]
            AppliedPlan.objects.create(chatroom_id=now.room_id, user_id=now.user_id, source="hand", changes=stored)

    return record


def _read(access: RoomAccess, kind: str, ids: Collection[str]) -> _Found:
    if kind not in ("table", "trigger"):
        return {(kind, id_): (thing, "") for id_, thing in read_things(access, PARTS[kind], ids).items()}
    snapshot = room_snapshot(access)
    tables = [snapshot.table(id_) for id_ in ids if id_ in snapshot.table_ids]
    read = _table if kind == "table" else _triggers
    return {(own, thing.id): (thing, table.name) for table in tables for own, thing in read(access, table)}


def _table(access: RoomAccess, table: SnapshotTable) -> Iterator[tuple[str, Thing]]:
    # Someone who gives up a table would otherwise seem to remove all of it that they no longer see.
    access = replace(access, is_manager=True)
    [thing] = read_things(access, PARTS["table"], [table.id]).values()
    moderators = {"moderators": sorted(map(str, table.moderator_ids))}
    yield "table", replace(thing, value=thing.value | moderators, state=thing.state | moderators)
    for kind, ids in (("column", table.value_keys), ("access", [table.id]), ("approval", [table.id])):
        yield from ((kind, each) for each in read_things(access, PARTS[kind], ids).values())


def _triggers(access: RoomAccess, table: SnapshotTable) -> Iterator[tuple[str, Thing]]:
    part = PARTS["trigger"]
    return (("trigger", each) for each in read_things(access, part, part.names(access, table.id)).values())


def _changes(directory: Directory, before: _Found, after: _Found) -> list[Change]:
    """What is inside a table that comes or goes is part of that one change."""
    changes, whole = [], dict[str, Change]()
    for key, (_thing, table_name) in (before | after).items():
        old, new = (found[key][0] if key in found else None for found in (before, after))
        if not (change := change_of(directory, PARTS[key[0]], old, new, table_name)):
            continue
        if not (table := whole.get(change.table_id)):
            changes.append(change)
        elif change.kind == "column":
            (table.new or table.old or {}).setdefault("columns", []).append(change.new or change.old)
        if change.kind == "table" and change.action != "update":
            whole[change.thing_id] = change
    return changes
