"""Tells what some work did, by comparing each thing before and after."""

from collections import defaultdict
from dataclasses import replace
from typing import get_args
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.models import Dependency
from chatrooms.tables.permissions import can_manage
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import fetch_column
from commands.plans.engine.entries import Entry
from commands.plans.engine.rights import LEVELS, People
from commands.plans.engine.work import Work
from commands.plans.parts.base import PARTS, Part, Thing, read_things
from commands.plans.parts.tables import COLUMNS, TABLES
from commands.plans.references import Directory
from commands.plans.schemas import Change, Object, Risk

_GRAVITY = get_args(Risk)


def change_of(directory: Directory, part: Part, old: Thing | None, new: Thing | None, table: str) -> Change | None:
    """None if nothing differs. `table` is the name of the table that it belongs to, if any."""
    if not (thing := new or old):
        return None
    fields = []
    if old and new:
        fields = part.differences(old.state, new.state) + (["secrets"] if old.secrets != new.secrets else [])
        if not fields:
            return None
    change = Change(
        kind=part.kind,
        name=part.label(table, thing.value),
        action="update" if old and new else "add" if new else "remove",
        table=table if part.in_table else None,
        was=old.value["name"] if old and "name" in fields else None,
        fields=fields,
        old=old and directory.with_references(old.value),
        new=new and directory.with_references(new.value),
        thing_id=thing.id,
        table_id=thing.table_id,
    )
    for value in (change.old, change.new):
        if value and "column_order" not in fields:
            value.pop("column_order", None)
    facts = change.facts
    facts.hosts, facts.old_hosts = new.hosts if new else [], old.hosts if old else []
    facts.runs_as, facts.ran_as = new.runs_as if new else None, old.runs_as if old else None
    if new is None:
        change.risks.append("removes")
    elif set(facts.hosts) - set(facts.old_hosts) or (facts.hosts and "secrets" in fields):
        change.risks.append("calls_hosts")
    return change


def foreseen(work: Work) -> dict[Entry, Change]:
    """The changes as they are written, for a plan that cannot be carried out yet. Call it after the renames."""
    directory, found = Directory(work.access), {}
    for entry in _in_order(work.sound):
        part, new = entry.part, None
        old = entry.old and replace(entry.old, state=directory.with_references(entry.old.value))
        if not entry.remove:
            given = entry.adjust(old.state, entry.given) if entry.adjust and old else entry.given
            value = old.state | part.merged(old.state, given) if old else part.defaults | part.completed(given)
            new = replace(old or Thing("", {}, {}), value=value, state=value)
        if change := change_of(directory, part, old, new, (entry.table or entry).name):
            # What is written may be faulty, and may hold secrets.
            change.old = change.new = None
            found[entry] = change
    return _with_columns_inside(found)


def _in_order(entries: list[Entry]) -> list[Entry]:
    kinds = list(PARTS)
    return sorted(entries, key=lambda entry: kinds.index(entry.part.kind))


def risks_first(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: min(map(_GRAVITY.index, change.risks), default=len(_GRAVITY)))


class Comparison:
    """Make it after the renames and before the steps, while what they remove can still be counted and named."""

    def __init__(self, work: Work) -> None:
        self.work, self.people = work, People(work.access)
        self.earlier = Directory(work.access)
        self.earlier.load()
        self.counts = self._count()
        self.removed_columns = self._removed_columns()
        self.rights = self.people.survey(work.access, *self._watched())

    def _count(self) -> dict[Entry, int]:
        counts, reader = {}, Reader(self.work.access)
        is_blind = self.work.rehearsal and self.work.rehearsal.is_blind
        for entry in self.work.sound:
            if entry.old and entry.part in (TABLES, COLUMNS) and (entry.remove or entry.converts) and not is_blind:
                table = reader.snapshot.table(entry.old.table_id)
                column = table.column(entry.thing_id) if entry.part is COLUMNS else None
                if can_manage(reader.access, table) and not (column and column.is_computed):
                    counted = f"t.{column.id}" if column else "*"
                    counts[entry] = fetch_column(f"SELECT count({counted}) FROM {reader.source(table)} t")[0]
        return counts

    def _removed_columns(self) -> dict[Entry, list[Object]]:
        access, found = self.work.access, {}
        for entry in self.work.sound:
            if entry.part is TABLES and entry.remove and entry.old:
                columns = read_things(access, COLUMNS, entry.old.state["column_order"]).values()
                found[entry] = self.earlier.with_references([column.value for column in columns])
        return found

    def _watched(self) -> tuple[set[str], set[str]]:
        """The tables and commands whose audience may change."""
        tables, commands = set(), set()
        for entry in self.work.sound:
            if entry.part.kind == "access":
                tables.add(entry.table_id)
            elif entry.part is TABLES and not entry.remove:
                old = entry.old and entry.old.value["member_access"]
                if old is None or entry.given.get("member_access", old) != old:
                    tables.add(entry.thing_id)
            elif entry.part.kind == "command" and not entry.remove:
                commands.add(entry.thing_id)
        return tables - {""}, commands - {""}

    def changes(self) -> dict[Entry, Change]:
        work, access = self.work, self.work.access
        work.read_new()
        directory = Directory(access, self.earlier)
        found = {}
        for entry in _in_order(work.sound):
            if change := change_of(directory, entry.part, entry.old, entry.new, (entry.table or entry).name):
                found[entry] = change
                self._assess(entry, change, access)
        self._add_rights(found, access)
        return _with_columns_inside(found)

    def _assess(self, entry: Entry, change: Change, access: RoomAccess) -> None:
        if entry.remove:
            change.facts.hidden = self.counts.get(entry)
            if change.old and entry in self.removed_columns:
                change.old["columns"] = self.removed_columns[entry]
        elif entry.converts:
            change.facts.converted = self.counts.get(entry)
            change.risks.append("converts")
        if entry.part.kind == "group":
            members: list[list[str]] = [thing.state["members"] if thing else [] for thing in (entry.old, entry.new)]
            change.facts.access = self.people.of_group(*members)
            if entry.old and Dependency.objects.filter(group=UUID(entry.thing_id)).exists():
                _add_access_risks(change)
        entry.part.assess(access, change)

    def _add_rights(self, found: dict[Entry, Change], access: RoomAccess) -> None:
        after = self.people.survey(access, *self._watched())
        # Where a table's rules change, they tell it.
        tellers = {e.thing_id: c for kind in ("table", "command", "access") for e, c in found.items() if c.kind == kind}
        for id_, change in tellers.items():
            if id_ in after:
                change.facts.access = self.people.differences(access, id_, self.rights, after)
                if id_ in self.rights:
                    _add_access_risks(change)


def _add_access_risks(change: Change) -> None:
    narrows = {LEVELS.index(each.new) < LEVELS.index(each.old) for each in change.facts.access}
    if False in narrows:
        change.risks.append("opens_access")
    if True in narrows:
        change.risks.append("closes_access")


def _with_columns_inside(found: dict[Entry, Change]) -> dict[Entry, Change]:
    """The columns of a table that comes or goes are part of that one change."""
    inside = defaultdict(list)
    for entry in found:
        if entry.part is COLUMNS and entry.table in found and found[entry.table].action != "update":
            inside[entry.table].append(entry)
    for table, columns in inside.items():
        whole, changes = found[table], [found.pop(entry) for entry in columns]
        (whole.new or whole.old or {})["columns"] = [change.new or change.old for change in changes]
        whole.risks += ["reveals"] if any("reveals" in change.risks for change in changes) else []
    return found
