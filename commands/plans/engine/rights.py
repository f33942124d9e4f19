"""Who gains or loses access, found by asking for each person before and after."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from chatrooms.core.permissions import RoomAccess, people_with_access
from chatrooms.tables import permissions
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import Conditions
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.models import Command
from commands.permissions import barred_for_each, can_see
from commands.plans.schemas import AccessChange, Level

LEVELS: tuple[Level, ...] = ("none", "some", "all")
_NAMED = 20


class Grant(NamedTuple):
    level: Level
    rule: str = ""
    """Which part, where the level is `some`."""


Survey = dict[str, dict[tuple[Any, str], dict[UUID, Grant]]]
"""By a table's or command's id, then by the right and the column's id, then by person."""

_NONE, _ALL = Grant("none"), Grant("all")


class People:
    def __init__(self, access: RoomAccess) -> None:
        self._access = access

    @cached_property
    def _all(self) -> list[RoomAccess]:
        people: Any = people_with_access(self._access.room_id).filter(is_active=True).order_by("username")
        return [
            replace(
                self._access,
                user_id=person.id,
                user_name=person.name,
                role=person.role,
                department_id=person.department_id,
                is_manager=bool(person.is_owner or person.manages_by_role),
            )
            for person in people
        ]

    def survey(self, access: RoomAccess, table_ids: Collection[str], command_ids: Collection[str]) -> Survey:
        snapshot, found = room_snapshot(access), Survey()
        tables = [snapshot.table(id_) for id_ in table_ids if id_ in snapshot.table_ids]
        commands = list(Command.objects.filter(id__in=command_ids, deleted_at=None).defer("description"))
        people = self._all if tables or commands else []
        readers = [Reader(person, snapshot) for person in people]
        Conditions.ask_together([reader.conditions for reader in readers] if tables else [])
        barred = barred_for_each([person.user_id for person in people], snapshot, commands)
        for person, reader in zip(people, readers, strict=True):
            grants = [(table.id, *grant) for table in tables for grant in _grants(reader, table)]
            for command in commands:
                may_run = can_see(person, command) and command.id not in barred[person.user_id]
                grants.append((str(command.id), ("run", ""), _ALL if may_run else _NONE))
            for id_, right, grant in grants:
                found.setdefault(id_, {}).setdefault(right, {})[person.user_id] = grant
        return found

    def differences(self, access: RoomAccess, id_: str, before: Survey, after: Survey) -> list[AccessChange]:
        old, new = before.get(id_, {}), after.get(id_, {})
        columns = room_snapshot(access).columns_by_id
        groups = defaultdict(list)
        for right, column_id in new | old:
            if column_id and column_id not in columns:
                continue
            for person in self._all:
                # A column with no rule of its own is as open as its table.
                was, now = (
                    (grants.get((right, column_id)) or grants.get((right, ""), {})).get(person.user_id, _NONE)
                    for grants in (old, new)
                )
                whole = [grants.get((right, ""), {}).get(person.user_id, _NONE) for grants in (old, new)]
                if was != now and not (column_id and whole == [was, now]):
                    column = columns[column_id][1].name if column_id else None
                    groups[right, column, was.level, now.level].append(person.user_name)
        return [_change(*key, names) for key, names in groups.items()]

    def of_group(self, old: Collection[str], new: Collection[str]) -> list[AccessChange]:
        def among(ids: set[str]) -> list[str]:
            return [person.user_name for person in self._all if str(person.user_id) in ids]

        joined, left = among({*new} - {*old}), among({*old} - {*new})
        changes = (_change("belong", None, "none", "all", joined), _change("belong", None, "all", "none", left))
        return [change for change in changes if change.count]


def _change(right: Any, column: str | None, old: Level, new: Level, names: list[str]) -> AccessChange:
    return AccessChange(right=right, column=column, old=old, new=new, people=names[:_NAMED], count=len(names))


def _grants(reader: Reader, table: SnapshotTable) -> Iterator[tuple[tuple[str, str], Grant]]:
    def within(outer: Grant, *rules: str) -> Grant:
        left = [reader.conditions.remainder(rule) for rule in rules if table.id in reader.ruled_ids]
        if outer == _NONE or False in left:
            return _NONE
        parts = [outer.rule, *(each for each in left if isinstance(each, str))]
        return Grant("some", " and ".join(filter(None, parts))) if any(parts) else _ALL

    read = within(_ALL if reader.can_read(table) else _NONE, table.read_rule)
    write = within(read if permissions.can_write(reader.access, table) else _NONE, table.write_rule)
    yield ("read", ""), read
    yield ("write", ""), write
    for column in table.columns:
        if column.read_rule or column.write_rule:
            yield ("read", column.id), within(read, column.read_rule)
            yield ("write", column.id), within(write, column.read_rule, column.write_rule)
