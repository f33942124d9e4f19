"""The steps that bring a room's tables, columns and tags up to a file's. None takes anything away."""

from functools import partial

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes import tags
from chatrooms.tables.changes.columns import add_column, update_column
from chatrooms.tables.changes.tables import create_tables, update_table
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import ColumnPatch, ColumnSpec, TablePatch, TableSpec, TagPatch, TagSpec
from composer.room_files.references import reference, refers_to_schema, unknown
from composer.room_files.schemas import FileTable, FileTag, Object, RoomFile, by_place
from composer.room_files.steps.base import Plan, Step, resolved

Place = tuple[str, int]


def plan_tables(plan: Plan, room: RoomFile, live: RoomFile) -> None:
    tables = {table.name: table for table in live.tables}
    new = [table for table in room.tables if table.name not in tables]
    # A formula may use a column that an old table has yet to get, or refer to one that has no id until it is made.
    formulas_wait = len(new) < len(room.tables) or refers_to_schema([table.model_dump()["columns"] for table in new])
    later = {table.name: _formulas_and_namesakes(table) if formulas_wait else set() for table in new}
    if new:
        plan.structure.append(Step("tables", partial(_create, new, later)))
    for table in room.tables:
        _plan_table(plan, table, tables.get(table.name), later.get(table.name, set()))
    live_tags = {tag.name: tag for tag in live.tags}
    for tag in room.tags:
        old = live_tags.get(tag.name)
        merged = FileTag(name=tag.name, tables=sorted({*tag.tables, *(old.tables if old else ())}))
        if plan.differs("tag", tag.name, merged, old):
            plan.behaviour.append(Step(tag.name, partial(_save_tag, merged)))


def table_named(access: RoomAccess, name: str) -> SnapshotTable:
    return room_snapshot(access).get_table(name)


def _plan_table(plan: Plan, table: FileTable, live: FileTable | None, later: set[Place]) -> None:
    columns, old_columns = by_place(table.columns), by_place(live.columns if live else ())
    settings = _settings(table, [place for place in columns if place in old_columns])
    old_settings = live and _settings(live, [place for place in old_columns if place in columns])
    groups = live.unique_together if live else []
    settings["unique_together"] = groups + [group for group in table.unique_together if group not in groups]
    settings_differ = plan.differs("table", table.name, settings, old_settings)
    for place, column in columns.items():
        name, old = f"{table.name}.{column.name}", old_columns.get(place)
        if old and old.options and column.options:
            kept = [option for option in old.options if option not in column.options]
            column = column.model_copy(update={"options": column.options + kept})
        if plan.differs("column", name, column, old) if live else place in later:
            plan.structure.append(Step(name, partial(_save_column, table.name, place, column)))
    # A new table is made with its other settings.
    if settings_differ and (live or table.unique_together):
        plan.structure.append(Step(table.name, partial(_save_settings, table.name, settings)))
    if list(columns) != [place for place in old_columns if place in columns]:
        plan.structure.append(Step(table.name, partial(_order_columns, table.name, list(columns))))


def _settings(table: FileTable, order: list[Place]) -> Object:
    settings = table.model_dump(include={"member_access", "unique_together"})
    return settings | {"description": table.description or "", "column_order": order}


def _formulas_and_namesakes(table: FileTable) -> set[Place]:
    """The computed columns, and any later columns with the same name, since those must be created in order."""
    places: set[Place] = set()
    for (name, number), column in by_place(table.columns).items():
        if not COLUMN_TYPES[column.type].stored or (name, number - 1) in places:
            places.add((name, number))
    return places


def _create(tables: list[FileTable], later: dict[str, set[Place]], access: RoomAccess) -> None:
    specs = []
    for table in tables:
        columns = [each for place, each in by_place(table.columns).items() if place not in later[table.name]]
        spec = TableSpec(**table.model_dump(include={"name", "description", "member_access"}), columns=columns)
        specs.append(resolved(access, TableSpec, spec.model_dump()))
    create_tables(access, specs)


def _column_id(table: SnapshotTable, place: Place) -> str:
    if column := by_place(table.columns).get(place):
        return column.id
    raise unknown(reference("column", table.name, *place))


def _save_column(table_name: str, place: Place, column: ColumnSpec, access: RoomAccess) -> None:
    table, (name, number) = table_named(access, table_name), place
    spec = resolved(access, ColumnSpec, column.model_dump())
    if old := by_place(table.columns).get(place):
        update_column(access, table.id, old.id, ColumnPatch(**spec.model_dump()))
        return
    if number > 1:
        _column_id(table, (name, number - 1))
    add_column(access, table.id, spec)


def _save_settings(name: str, settings: Object, access: RoomAccess) -> None:
    patch = {key: value for key, value in settings.items() if key != "column_order"}
    update_table(access, table_named(access, name).id, resolved(access, TablePatch, patch))


def _order_columns(name: str, order: list[Place], access: RoomAccess) -> None:
    """Columns that only the room has stay where they are."""
    table = table_named(access, name)
    wanted = [_column_id(table, place) for place in order]
    present, in_order = [column.id for column in table.columns], iter(wanted)
    for position, column_id in enumerate([next(in_order) if each in wanted else each for each in present]):
        if present[position] != column_id:
            update_column(refreshed(access), table.id, column_id, ColumnPatch(position=position))
            present.remove(column_id)
            present.insert(position, column_id)


def _save_tag(tag: FileTag, access: RoomAccess) -> None:
    if old := next((each for each in tags.list_tags(access) if each.name == tag.name), None):
        tags.update_tag(access, old.id, TagPatch(table_ids=tag.tables))
    else:
        tags.create_tag(access, TagSpec(name=tag.name, table_ids=tag.tables))
