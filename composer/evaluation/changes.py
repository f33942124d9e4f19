"""Compares what a run did to a room's tables with what a trial expects. Nothing else may change."""

from typing import Any

from chatrooms.tables.schema.snapshot import SnapshotColumn
from composer.evaluation.cases import BadCases, Changes, Failed, Row
from composer.evaluation.rooms import Records, Room, State, links_to, require_record
from composer.evaluation.values import is_same, pair_off

Columns = dict[str, SnapshotColumn]


def check_names(room: Room, trial: Changes) -> None:
    """A slip in a case must not be blamed on the model."""
    for name in trial.changed_tables:
        table = room.table(name)
        columns, records = room.columns(table), room.state({table.id})[name]
        updates = trial.updates.get(name, {})
        if unknown := set().union(*trial.inserts.get(name, ()), *updates.values()) - columns.keys():
            raise BadCases(f"{name} has no column {sorted(unknown)[0]}.")
        for record in [*updates, *trial.deletes.get(name, ())]:
            require_record(records, record)


def check_changes(room: Room, trial: Changes, before: State, after: State) -> None:
    tables = room.tables()
    for name, records in after.items():
        columns = room.columns(tables[name])
        _check_old_rows(room, trial, name, columns, before[name], records)
        added = [row for record_id, row in records.items() if record_id not in before[name]]
        _check_new_rows(room, name, columns, trial.inserts.get(name, []), added)


def _check_old_rows(room: Room, trial: Changes, table: str, columns: Columns, before: Records, after: Records) -> None:
    deletes = {require_record(before, name) for name in trial.deletes.get(table, ())}
    updates = {require_record(before, name): row for name, row in trial.updates.get(table, {}).items()}
    for record_id, link in links_to(before).items():
        if (record_id in deletes) == (record_id in after):
            raise Failed(f"{table} {link} was {'not ' if record_id in deletes else ''}deleted")
        expected = updates.get(record_id, {})
        for name, value in after.get(record_id, {}).items():
            if name in expected:
                is_right = is_same(expected[name], value, room.people)
            else:
                is_right = not columns[name].kind.writable or value == before[record_id][name]
            if not is_right:
                wanted = expected.get(name, before[record_id][name])
                raise Failed(f"{name} of {table} {link} is {value!r}, and should be {wanted!r}")


def _check_new_rows(room: Room, table: str, columns: Columns, expected: list[Row], added: list[Row]) -> None:
    def is_left_alone(column: SnapshotColumn, value: Any) -> bool:
        if not column.kind.writable:
            return True
        if column.default is None:
            return value is None or value is False
        return is_same(column.default, value, room.people)

    def fits(wanted: Row, row: Row) -> bool:
        return all(
            is_same(wanted[name], value, room.people) if name in wanted else is_left_alone(columns[name], value)
            for name, value in row.items()
        )

    if not pair_off(expected, added, fits):
        raise Failed(f"{table} got the new rows {added}, and should get {expected}")
