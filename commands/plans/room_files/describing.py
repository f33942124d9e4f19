"""Describes a room as a room file. It reads what the REST routes show, which is never a secret."""

from collections import defaultdict

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from commands.plans.parts.base import PARTS, Part, Thing, read_things
from commands.plans.parts.tables import TABLES
from commands.plans.references import Directory
from commands.plans.room_files.keys import Keys, key_of
from commands.plans.room_files.schemas import FORMAT, VERSIONS
from commands.plans.schemas import LeftOut, Object


def describe_room(access: RoomAccess) -> Object:
    """Refuses to make a file that would lack a trigger, or a command that something in it needs."""
    for part in PARTS.values():
        part.require_whole_view(access)
    describer = _Describer(access)
    sections = {part.section: describer.listed(part) for part in PARTS.values() if not part.in_table}
    header: Object = {"format": FORMAT, "version": VERSIONS[-1], "room": key_of(access.room_id)}
    if lacking := [each.model_dump(exclude_defaults=True) for each in left_out_of(access)]:
        header["left_out"] = lacking
    return header | Directory(access).with_references({key: each for key, each in sections.items() if each})


def left_out_of(access: RoomAccess) -> list[LeftOut]:
    keys = Keys(access.room_id)
    return [
        each.model_copy(update={"key": keys.exported(part.kind, thing_id)})
        for part in PARTS.values()
        for thing_id, each in part.left_out(access)
    ]


class _Describer:
    def __init__(self, access: RoomAccess) -> None:
        self.access, self.keys = access, Keys(access.room_id)
        self.in_tables = defaultdict[str, Object](dict)
        tables = room_snapshot(access).tables
        for part in (part for part in PARTS.values() if part.in_table):
            ids = part.ids_of(access, tables)
            things = read_things(access, part, set(ids))
            for thing in (things[id_] for id_ in ids if id_ in things):
                inner = self.in_tables[thing.table_id]
                if part.is_single:
                    inner[part.section] = self._written(part, thing)
                else:
                    inner.setdefault(part.section, []).append(self._written(part, thing))

    def listed(self, part: Part) -> list[Object]:
        found = read_things(self.access, part, part.names(self.access, "").keys()).values()
        # A view whose column was deleted has no query, and no room could import it.
        things = (each for each in found if all(each.value.get(key, "") is not None for key in part.required))
        written = [self._written(part, each) | (self.in_tables[each.id] if part is TABLES else {}) for each in things]
        return sorted(written, key=lambda each: (each[part.name_key], json.dumps(each)))

    def _written(self, part: Part, thing: Thing) -> Object:
        named = {} if part.is_single else {part.name_key: thing.value[part.name_key]}
        key = {} if part.is_single else {"key": self.keys.exported(part.kind, thing.id)}
        own = {name: each for name, each in thing.value.items() if name in part.required or name in part.defaults}
        given = {name: each for name, each in own.items() if name in part.required or each != part.defaults[name]}
        return named | key | {name: each for name, each in given.items() if name not in part.local}
