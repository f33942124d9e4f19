"""A scratch room, built through the same services as any user's, and what its tables hold."""

import json
import uuid
from collections import Counter
from itertools import count, islice
from typing import Any

from chatrooms.core.accounts.people import create_company
from chatrooms.core.errors import Refusal
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.core.rooms.members import add_member
from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.results.listing import list_records
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_PAGE, RecordQuery
from chatrooms.tables.writes.edits.batches import create_records
from commands.authoring.catalog import visible_commands
from commands.authoring.saving import create_command
from commands.plans.applying import apply_plan
from commands.plans.references import reference
from composer.evaluation.cases import BadCases, Row, Setting
from composer.evaluation.values import Link, as_json

Records = dict[int, Row]
State = dict[str, Records]

_TEAMS = ("Sales", "Legal", "Design", "Support", "Finance", "Research", "Factory", "Retail", "Export", "Marketing")
_TOPICS = ("budgets", "meetings", "risks", "goals", "vendors", "audits", "surveys", "assets", "reviews", "requests")
_FILLER_COLUMNS = {"Title": "text", "Status": "text", "Amount": "decimal", "Date": "date", "Notes": "text"}
_TABLES_AT_ONCE = 50


class Room:
    def __init__(self, setting: Setting) -> None:
        company = create_company(f"Evaluation {uuid.uuid4().hex}")
        names = {"$me": "Me", "$colleague": "Colleague", **{f"${name}": name for name in setting.people}}
        users = {
            key: User.objects.create_user(f"user{number}-{company.id.hex}", company=company, display_name=name)
            for number, (key, name) in enumerate(names.items())
        }
        self.id = create_room(users["$me"], "Evaluation").id
        self.people = {key: str(user.id) for key, user in users.items()}
        for user in list(users.values())[1:]:
            add_member(self.access(), user.id)
        self._aliases: dict[str, str] = {}
        try:
            self._add_filler(setting.filler_tables)
            self._add_tables(setting.tables)
            self._add_records(setting.records)
            for request in setting.commands:
                create_command(self.access(), request)
            if setting.plan:
                apply_plan(self.access(), _with_people(setting.plan, users))
            self.commands = {command.name: str(command.id) for command in visible_commands(self.access())}
        except Refusal as refusal:
            raise BadCases(f"The room cannot be built: {refusal.detail}") from None

    def access(self, person: str = "$me") -> RoomAccess:
        if person not in self.people:
            raise BadCases(f"The room has no person {person}.")
        return room_access(uuid.UUID(self.people[person]), self.id)

    def tables(self) -> dict[str, SnapshotTable]:
        return {table.name: table for table in room_snapshot(self.access()).tables}

    def table(self, name: str) -> SnapshotTable:
        if table := self.tables().get(name):
            return table
        raise BadCases(f"The room has no table {name}.")

    def columns(self, table: SnapshotTable) -> dict[str, SnapshotColumn]:
        """By the names that the case file uses."""
        return {self._aliases.get(column.id, column.name): column for column in table.columns}

    def state(self, table_ids: set[str] | None = None) -> State:
        """The records of these tables, or of all, and of those that they link to."""
        access = self.access()
        tables = {table.id: table for table in room_snapshot(access).tables}
        wanted = set(tables) if table_ids is None else table_ids
        linked = {linked_id for table_id in wanted for linked_id in tables[table_id].linked_table_ids}
        records = {table_id: self._read(access, tables[table_id]) for table_id in wanted | linked}
        links = {table_id: links_to(records[table_id]) for table_id in linked}
        for table_id in wanted:
            for name, column in self.columns(tables[table_id]).items():
                for row in records[table_id].values() if column.kind.holds_link else ():
                    row[name] = links[column.link_table_id or ""].get(row[name])
        return {tables[table_id].name: records[table_id] for table_id in wanted}

    def _read(self, access: RoomAccess, table: SnapshotTable) -> Records:
        items = json.loads(list_records(access, table.id, RecordQuery(limit=MAX_PAGE)))["items"]
        keys = {name: table.value_keys[column.id] for name, column in self.columns(table).items()}
        return {item["id"]: {name: item["values"][key] for name, key in keys.items()} for item in items}

    def _add_filler(self, number: int) -> None:
        names = (f"{team} {topic} {year}" for year in count(2020) for team in _TEAMS for topic in _TOPICS)
        columns = [{"name": name, "type": kind} for name, kind in _FILLER_COLUMNS.items()]
        specs = ({"name": name, "columns": columns} for name in islice(names, number))
        while batch := list(islice(specs, _TABLES_AT_ONCE)):
            create_tables(self.access(), batch)

    def _add_tables(self, specs: list[Row]) -> None:
        def without_aliases(spec: Row) -> Row:
            columns = [{key: column[key] for key in column if key != "as"} for column in spec.get("columns", ())]
            return {**spec, "columns": columns}

        for spec, table in zip(specs, create_tables(self.access(), [*map(without_aliases, specs)]), strict=True):
            for written, column in zip(spec["columns"], table.columns, strict=True):
                self._aliases[column.id] = written.get("as", column.name)

    def _add_records(self, records: dict[str, list[Row]]) -> None:
        """One at a time where a record may link to the one before it."""
        for name, rows in records.items():
            table = self.table(name)
            for batch in [[row] for row in rows] if table.id in table.linked_table_ids else [rows]:
                create_records(self.access(), table.id, [self.stored_values(table, row) for row in batch])

    def stored_values(self, table: SnapshotTable, row: Row) -> Row:
        columns = self.columns(table)
        if unknown := row.keys() - columns.keys():
            raise BadCases(f"{table.name} has no column {sorted(unknown)[0]}.")
        return {columns[key].id: self._stored(columns[key], value) for key, value in as_json(row, self.people).items()}

    def _stored(self, column: SnapshotColumn, value: Any) -> Any:
        if not column.kind.holds_link or value is None:
            return value
        (records,) = self.state({column.link_table_id or ""}).values()
        return require_record(records, value)


def _with_people(part: Any, users: dict[str, User]) -> Any:
    if isinstance(part, dict):
        return {name: _with_people(each, users) for name, each in part.items()}
    if isinstance(part, list):
        return [_with_people(each, users) for each in part]
    if isinstance(part, str) and part in users:
        return reference("user", users[part].username)
    return part if isinstance(part, str) else as_json(part, {})


def links_to(records: Records) -> dict[int, Link]:
    """A record is known by its first column, where that tells it from the rest, and by its position."""
    labels = {record_id: str(next(iter(row.values()))) for record_id, row in records.items()}
    uses = Counter(labels.values())
    return {
        record_id: Link(record_id, (label, f"#{position}") if uses[label] == 1 else (f"#{position}",))
        for position, (record_id, label) in enumerate(labels.items(), 1)
    }


def find_record(records: Records, name: Any) -> int | None:
    return next((record_id for record_id, link in links_to(records).items() if str(name) in link.names), None)


def require_record(records: Records, name: Any) -> int:
    if record_id := find_record(records, name):
        return record_id
    raise BadCases(f"No single record is called {name}.")
