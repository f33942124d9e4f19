"""Tables and their columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from uuid import uuid4

from django.db.models import QuerySet

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.expressions import display
from chatrooms.tables.changes import dependencies
from chatrooms.tables.changes.columns import add_column, delete_column, update_column
from chatrooms.tables.changes.stand_ins import linked_ids, stand_in
from chatrooms.tables.changes.tables import update_table
from chatrooms.tables.changes.transaction import table_change
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads.descriptions import column_spec
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_COLUMNS, ColumnPatch, ColumnSettings, ColumnSpec, TablePatch
from commands.plans.parts.base import Part, Stage, Thing
from commands.plans.references import as_reference
from commands.plans.schemas import Change, Object

_OTHER_TYPE_NAMES = {"string": "text", "int": "integer", "number": "decimal", "bool": "boolean", "formula": "computed"}
_SOURCES = ("expression", "rollup", "table")
_TELLING_KEYS = {"options": "select", "table": "link", "expression": "computed", "rollup": "computed"}


class Tables(Part):
    """New ones are made together, and removed ones go together: see `engine/steps.py`."""

    kind, section = "table", "tables"
    stage = removal_stage = Stage.STRUCTURE
    defaults = {"description": "", "member_access": "read", "unique_together": [], "label": None}

    def rows(self, access: RoomAccess) -> QuerySet[Table]:
        return Table.objects.filter(chatroom=access.room_id, deleted_at=None)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        reader = Reader(access)
        return {table.id: table.name for table in reader.snapshot.tables if reader.can_read(table)}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        reader = Reader(access)
        found = (reader.snapshot.table(table_id) for table_id in ids if table_id in reader.snapshot.table_ids)
        for table in map(reader.visible, filter(reader.can_read, found)):
            keys, groups = table.value_keys, table.unique_together
            plain = {"name": table.name, "description": table.description, "member_access": table.member_access}
            named = {"unique_together": [[keys[id_] for id_ in group] for group in groups]}
            by_id = {"unique_together": groups, "label": table.label_id or None, "column_order": list(keys)}
            value = plain | named | {"label": keys.get(table.label_id), "column_order": list(keys.values())}
            yield Thing(table.id, value, plain | by_id, table.id)

    def rename(self, access: RoomAccess, thing_id: str, name: str) -> None:
        Table.objects.filter(id=thing_id).update(name=name, version=uuid4())

    def tidied(self, written: Object) -> Object:
        return written | {"description": ""} if written.get("description", "") is None else written

    def merged(self, old: Object, given: Object) -> Object:
        return given

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        assert thing_id
        patch = parse(TablePatch, {key: value[key] for key in ("name", *self.defaults) if key in value})
        if patch.unique_together is not None:
            stand_in([thing_id])
        return update_table(access, thing_id, patch).id

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        self.save(access, thing.id, thing.state, "")

    def require_unused(self, access: RoomAccess, before: Snapshot, thing: Thing) -> None:
        dependencies.require_table_unused(access, before, thing.id)

    def differences(self, old: Object, new: Object) -> list[str]:
        """Columns that come or go are changes of their own."""
        orders = [value.get("column_order", ()) for value in (old, new)]
        first, second = ([each for each in order if each in other] for order, other in (orders, orders[::-1]))
        return [key for key in super().differences(old, new) if key != "column_order" or first != second]


class Columns(Part):
    kind, section, in_table, has_namesakes = "column", "columns", True, True
    stage = removal_stage = Stage.STRUCTURE
    required = ("type",)
    defaults = {key: field.default for key, field in ColumnSettings.model_fields.items()}
    options = ("position", "rename_options", "match_by")
    most = 2 * MAX_COLUMNS

    def rows(self, access: RoomAccess) -> QuerySet[Column]:
        return Column.objects.filter(table__chatroom=access.room_id, table__deleted_at=None, deleted_at=None)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        return {column.id: column.name for column in Reader(access).table(table_id).columns}

    def ids_of(self, access: RoomAccess, tables: Collection[SnapshotTable]) -> list[str]:
        return [column.id for table in tables for column in table.columns]

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        reader = Reader(access)
        snapshot = reader.snapshot
        for column_id in (each for each in ids if each in snapshot.columns_by_id):
            table = snapshot.table(snapshot.columns_by_id[column_id][0].id)
            if reader.can_read(table) and column_id in reader.visible(table).value_keys:
                column = table.column(column_id)
                kept = {"retyped_at": column.retyped_at}
                yield Thing(column_id, _by_names(snapshot, column), column_spec(column), table.id, kept)

    def rename(self, access: RoomAccess, thing_id: str, name: str) -> None:
        Column.objects.filter(id=thing_id).update(name=name)
        Table.objects.filter(columns=thing_id).update(version=uuid4())

    def tidied(self, written: Object) -> Object:
        if isinstance(kind := written.get("type"), str):
            written = written | {"type": _OTHER_TYPE_NAMES.get(kind.lower(), kind.lower())}
        if isinstance(rollup := written.get("rollup"), dict):
            written = written | {"rollup": {"column": None} | rollup}
        if written.get("type") == "user" and written.get("default"):
            written = written | {"default": as_reference("user", written["default"])}
        return written

    def completed(self, given: Object) -> Object:
        """A new column's type can be left out where another key tells it."""
        told = [kind for key, kind in _TELLING_KEYS.items() if given.get(key)]
        return {"type": told[0]} | given if told else given

    def merged(self, old: Object, given: Object) -> Object:
        """The service keeps what a patch leaves out. It would take a new select's options from the records."""
        kind = COLUMN_TYPES.get(str(given.get("type")))
        return {"options": []} | given if kind and "options" in kind.keys and not old["options"] else given

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str, **more: Any) -> object:
        settings = {key: each for key, each in value.items() if key not in self.options}
        if thing_id is None:
            spec = parse(ColumnSpec, settings)
            stand_in([table_id, *linked_ids(access, [spec.table])])
            thing_id, value = add_column(access, table_id, spec).id, {"position": value.get("position")}
            if value["position"] is not None:
                update_column(refreshed(access), table_id, thing_id, parse(ColumnPatch, value))
            return thing_id
        snapshot = room_snapshot(access)
        column = snapshot.table(table_id).column(thing_id)
        forms = (_by_names(snapshot, column), column_spec(column))
        if not (more or value.get("rename_options")) and any(not self.differences(form, settings) for form in forms):
            # A new name or place alters no table.
            value = {key: value[key] for key in ("name", "position") if key in value}
        patch = parse(ColumnPatch, {"key" if key == "match_by" else key: each for key, each in value.items()})
        if patch.model_fields_set - {"name", "position"}:
            stand_in([table_id, *linked_ids(access, [patch.table])])
        return update_column(access, table_id, thing_id, patch, **more).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        stand_in([thing.table_id])
        delete_column(access, thing.table_id, thing.id)

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        values = {"values_sql": thing.kept["values_sql"]} if "values_sql" in thing.kept else {}
        self.save(access, thing.id, thing.state, thing.table_id, **values)
        if thing.kept.get("is_log_as_before"):
            # No logged value has the other type, so earlier runs can be undone again.
            with table_change(refreshed(access), thing.table_id):
                Column.objects.filter(id=thing.id).update(retyped_at=thing.kept["retyped_at"])

    def require_unused(self, access: RoomAccess, before: Snapshot, thing: Thing) -> None:
        dependencies.require_column_unused(access, before, before.table(thing.table_id).column(thing.id))

    def label(self, table_name: str, value: Mapping[str, Any]) -> str:
        return f"{table_name}.{value['name']}"

    def written_path(self, written: Object, path: str, error: str) -> str:
        if path or error in ("in_use", "forbidden"):
            return "match_by" if path == "key" else path
        rules = ("type", "required", "unique", "options")
        given = [key for key in (rules if error == "conversion_failed" else _SOURCES) if written.get(key)]
        return given[0] if len(given) == 1 and error != "invalid_column" else ""

    def assess(self, access: RoomAccess, change: Change) -> None:
        if change.new and change.new["publish"] and (not change.old or set(change.fields) - {"name"}):
            change.risks.append("reveals")


TABLES, COLUMNS = Tables(), Columns()


def converts(old: Object, given: Object) -> bool:
    """Whether saving these keys rewrites the column's values."""
    retyped = any(given.get(key) not in (None, old[key]) for key in ("type", "scale", "table"))
    rescaled = "scale" in given and given["scale"] is None and old["scale"] not in (None, DEFAULT_SCALE)
    return retyped or rescaled or bool(given.get("rename_options"))


def reads_records(old: Object | None, given: Object) -> bool:
    """Whether the records that are there could stand in the way of these keys, short of a conversion."""
    if old is None:
        return bool(given.get("unique") or (given.get("required") and given.get("default") is None))
    return any(given.get(key) and given[key] != old[key] for key in ("required", "unique", "options"))


def loosened(old: Object | None, given: Object) -> Object:
    """What a column allows until the plan's steps have had their chance to put its values right."""
    held: Object = {key: False for key in ("required", "unique") if given.get(key) is True and not (old and old[key])}
    options = given.get("options")
    if old and old["options"] and isinstance(options, list) and not converts(old, given):
        dropped = [option for option in old["options"] if option not in options]
        held |= {"options": options + dropped} if dropped else {}
    return held


def order_columns(access: RoomAccess, table_id: str, ids: Sequence[str | None]) -> None:
    """Put these columns in this order. Each of the table's others stays behind the one that it follows."""
    present = [column.id for column in room_snapshot(access).table(table_id).columns]
    wanted = [each for each in ids if each and each in present]
    for place, column_id in enumerate(present):
        if column_id not in wanted:
            wanted.insert(wanted.index(present[place - 1]) + 1 if place else 0, column_id)
    for position, column_id in enumerate(wanted):
        if present[position] != column_id:
            update_column(refreshed(access), table_id, column_id, ColumnPatch(position=position))
            present.remove(column_id)
            present.insert(position, column_id)


def _by_names(snapshot: Snapshot, column: SnapshotColumn) -> Object:
    value = column_spec(column)
    value["prefix"] = value["prefix"] or None
    value["expression"] = value["expression"] and display(value["expression"], snapshot)
    value["table"] = value["table"] and snapshot.table(value["table"]).name
    if (rollup := value["rollup"]) and rollup["table"] in snapshot.table_ids:
        source = snapshot.table(rollup["table"])
        rollup |= {"table": source.name} | {key: source.value_keys.get(rollup[key]) for key in ("link", "column")}
    return value
