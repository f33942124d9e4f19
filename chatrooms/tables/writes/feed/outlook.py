"""All that a person's sight of a record rests on, other than the record itself."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from django.db.models import Max

from chatrooms.expressions import Sight, Table, Usage, compile_condition
from chatrooms.tables.models import DataVersion, Group, StructureChange
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import rule_scope
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.feed.cursors import digest


@dataclass
class Grounds(Sight):
    """What the rules read to show a person one table's records. As a `Sight`, it notes the tables that they ask for."""

    reached_ids: set[str] = field(default_factory=set)
    """The tables of the other records that they read."""
    searched_ids: set[str] = field(default_factory=set)
    """Those of them that are searched, and not only reached by a link."""
    usage: Usage = field(default_factory=Usage)
    sql: str = ""

    def source(self, table: Table) -> str:
        self.reached_ids.add(table.id)
        return super().source(table)

    def rows(self, table: Table) -> str:
        self.searched_ids.add(table.id)
        return super().rows(table)

    def column_ids(self, table_id: str) -> list[str]:
        return sorted(column_id for its_table_id, column_id in self.usage.all_columns if its_table_id == table_id)


class Outlook:
    """One person's readable tables, and the grounds on which they see each."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.tables = [table for table in reader.snapshot.tables if reader.can_read(table)]
        self.grounds = {table.id: _grounds(reader, table) for table in self.tables if reader.hides_any(table)}
        reached = (grounds.reached_ids for grounds in self.grounds.values())
        self.followed_ids = frozenset(table.id for table in self.tables).union(*reached)

    @cached_property
    def last_structure_change(self) -> int:
        changes = StructureChange.objects.filter(table_id__in=self.followed_ids)
        return int(changes.aggregate(last=Max("number", default=0))["last"])

    @cached_property
    def fingerprint(self) -> str:
        """It stays the same for as long as only runs can change what the person sees."""
        reader, snapshot = self.reader, self.reader.snapshot
        tables = [(table.id, self._rules(table)) for table in self.tables]
        person = (reader.access.user_id, snapshot.room_id, snapshot.time_zone)
        structure = (sorted(self.followed_ids), self.last_structure_change)
        return digest(person, structure, tables, self._memberships(), self._people(), self._time())

    def _rules(self, table: SnapshotTable) -> list[str | bool]:
        """What is left of the rules on it, and on the rows that it links to, once the person is known."""
        targets = [self.reader.snapshot.table(table_id) for table_id in sorted(table.linked_table_ids)]
        rules = [(table, column.read_rule) for column in table.stored_columns if column.read_rule]
        rules += [(each, each.read_rule) for each in (table, *targets)]
        return [_remainder(self.reader, owner, rule) for owner, rule in rules]

    def _memberships(self) -> list[int]:
        """Leaving a group and joining it again is a change too: the tables may have been read in between."""
        reader = self.reader
        ruled = [reader.snapshot.table(table_id) for table_id in reader.ruled_ids & self.followed_ids]
        rules = " ".join(rule for table in ruled for rule in _read_rules(table))
        named = [group.id for group in reader.snapshot.groups if group.id in rules]
        if not named:
            return []
        memberships = Group.members.through.objects.filter(user_id=reader.access.user_id, group_id__in=named)
        return sorted(memberships.values_list("id", flat=True))

    def _people(self) -> object:
        """For a rule that compares a record with someone's name, role or department."""
        if not any("core_user" in grounds.sql for grounds in self.grounds.values()):
            return None
        return list(DataVersion.objects.filter(id=self.reader.snapshot.company_id).values_list("version"))

    def _time(self) -> object:
        """The day, for a rule that compares a record with `$today`, or the minute for `$now`."""
        timed = [grounds for grounds in self.grounds.values() if "statement_timestamp()" in grounds.sql]
        if not timed:
            return None
        snapshot = self.reader.snapshot
        read = (snapshot.columns_by_id[id_][1] for grounds in timed for _table_id, id_ in grounds.usage.all_columns)
        reads_now = any(("now",) in grounds.usage.references for grounds in timed) or any(
            "$now" in f"{column.expression} {column.rollup}" for column in read
        )
        query = "SELECT date_trunc(%s, statement_timestamp() AT TIME ZONE %s)"
        return fetch_column(query, ["minute" if reads_now else "day", snapshot.time_zone])


def _read_rules(table: SnapshotTable) -> list[str]:
    return [table.read_rule, *(column.read_rule for column in table.stored_columns)]


def _remainder(reader: Reader, table: SnapshotTable, rule: str) -> str | bool:
    return reader.conditions.remainder(rule) if table.id in reader.ruled_ids else True


def _grounds(reader: Reader, table: SnapshotTable) -> Grounds:
    key, memo = ("grounds", table.id), reader.conditions.memo
    if key not in memo:
        grounds = Grounds()
        rules = [(table, rule) for rule in _read_rules(table)]
        # A link to a hidden row reads as empty.
        for link in reader.links_to_hidden(table):
            target = reader.snapshot.table(link.link_table_id or "")
            rules.append((target, target.read_rule))
            grounds.reached_ids.add(target.id)
            grounds.usage.read(table.id, link.id)
        for owner, rule in rules:
            if isinstance(remainder := _remainder(reader, owner, rule), str):
                scope = replace(rule_scope(reader.snapshot, reader.access.user_id, owner), sight=grounds)
                compiled = compile_condition(remainder, scope)
                grounds.usage |= compiled.usage
                grounds.sql += compiled.sql
        memo[key] = grounds
    found: Grounds = memo[key]
    return found
