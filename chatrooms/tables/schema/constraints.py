"""The constraints that a table's columns call for, and what their violations mean."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from django.db import IntegrityError, transaction

from chatrooms.core.wording import lasting as _
from chatrooms.tables.refusals import ROWS_NAMED, rows_refusal
from chatrooms.tables.schema.ddl import text_array
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_all

NOT_NULL_VIOLATION = "23502"


@dataclass(frozen=True)
class Constraint:
    name: str
    columns: tuple[SnapshotColumn, ...]
    add: str
    drop: str
    offenders: str
    """A condition on `t` that finds the records which break it."""
    rule: str


def table_constraints(snapshot: Snapshot, table: SnapshotTable) -> list[Constraint]:
    groups = [tuple(map(table.column, ids)) for ids in table.unique_together]
    return [
        *(each for column in table.columns for each in _of_column(snapshot, table, column)),
        *{group: _unique(table, group) for group in groups}.values(),
    ]


def drop_constraints(constraints: Sequence[Constraint]) -> None:
    for constraint in constraints:
        execute(constraint.drop)


def add_constraints(table: SnapshotTable, constraints: Sequence[Constraint]) -> None:
    """Refuses, naming the records, if those already there break one."""
    for constraint in constraints:
        try:
            with transaction.atomic():
                execute(constraint.add)
        except IntegrityError:
            raise _refusal(table, constraint) from None


def constraints_on(snapshot: Snapshot, table: SnapshotTable, column_id: str) -> list[Constraint]:
    return [
        constraint
        for constraint in table_constraints(snapshot, table)
        if any(column.id == column_id for column in constraint.columns)
    ]


def missing_from(others: Sequence[Constraint], constraints: Sequence[Constraint]) -> list[Constraint]:
    present = {constraint.add for constraint in others}
    return [constraint for constraint in constraints if constraint.add not in present]


def dangling_link(snapshot: Snapshot, column: SnapshotColumn) -> str:
    target = snapshot.table(column.link_table_id or "").relation
    return f"t.{column.id} IS NOT NULL AND NOT EXISTS (SELECT FROM {target} WHERE id = t.{column.id})"


def explain_violation(snapshot: Snapshot, error: BaseException, readable: Container[str] | None = None) -> str:
    """A sentence for a psycopg integrity error, or for Django's wrapper of one."""
    diag = getattr(error, "diag", None) or getattr(error.__cause__, "diag", None)
    if diag is None:
        return explain_constraint(snapshot, None, None, None, None)
    names = (diag.table_name, diag.constraint_name, diag.column_name)
    return explain_constraint(snapshot, diag.sqlstate, *names, readable)


def explain_broken_link(snapshot: Snapshot, table: SnapshotTable, column: SnapshotColumn) -> str:
    return explain_constraint(snapshot, None, table.physical_name, f"{column.id}_link", None)


def explain_constraint(
    snapshot: Snapshot,
    sqlstate: str | None,
    table_name: str | None,
    constraint_name: str | None,
    column_name: str | None,
    readable: Container[str] | None = None,
) -> str:
    """Names no table and no column whose id is outside `readable`."""
    name = f"{column_name}_required" if sqlstate == NOT_NULL_VIOLATION else constraint_name
    for table in snapshot.tables:
        if table.physical_name != table_name:
            continue
        for constraint in table_constraints(snapshot, table):
            named = [table.id, *(column.id for column in constraint.columns)]
            if constraint.name == name and (readable is None or all(each in readable for each in named)):
                return _("In {table}: {rule}").format(table=table.name, rule=constraint.rule)
        if name and name.endswith("_link"):
            return _("A link would point to a record that does not exist, or that is being deleted.")
    return _("The change breaks a rule of the table.")


def _of_column(snapshot: Snapshot, table: SnapshotTable, column: SnapshotColumn) -> Iterator[Constraint]:
    if column.required:
        alter = f"ALTER TABLE {table.relation} ALTER COLUMN {column.id}"
        yield Constraint(
            f"{column.id}_required",
            (column,),
            f"{alter} SET NOT NULL",
            f"{alter} DROP NOT NULL",
            f"t.{column.id} IS NULL",
            _("{column} is required.").format(column=column.name),
        )
    if column.unique:
        yield _unique(table, (column,))
    if check := column.kind.check_sql(column.id, text_array(column.options)):
        rule = _("{column} must be one of its options.").format(column=column.name)
        yield _named(table, column, "options", f"CHECK ({check})", f"NOT ({check})", rule)
    if column.link_table_id:
        target = snapshot.table(column.link_table_id).relation
        key = f"FOREIGN KEY ({column.id}) REFERENCES {target} DEFERRABLE"
        rule = _("{column} must link to a record that exists, and a linked record cannot be deleted.").format(
            column=column.name
        )
        yield _named(table, column, "link", key, dangling_link(snapshot, column), rule)


def _named(
    table: SnapshotTable, column: SnapshotColumn, suffix: str, body: str, offenders: str, rule: str
) -> Constraint:
    name = f"{column.id}_{suffix}"
    alter = f"ALTER TABLE {table.relation}"
    add, drop = f"{alter} ADD CONSTRAINT {name} {body}", f"{alter} DROP CONSTRAINT {name}"
    return Constraint(name, (column,), add, drop, offenders, rule)


def _unique(table: SnapshotTable, columns: tuple[SnapshotColumn, ...]) -> Constraint:
    """A B-tree refuses long text, so text is compared through a hash."""
    ids = ", ".join(column.id for column in columns)
    repeated = f"({ids}) IN (SELECT {ids} FROM {table.relation} GROUP BY {ids} HAVING count(*) > 1)"
    names = " + ".join(column.name for column in columns)
    if len(columns) == 1:
        (column,) = columns
        body = f"EXCLUDE USING hash ({ids} WITH =)" if column.kind.free_text else f"UNIQUE ({ids})"
        return _named(table, column, "unique", body, repeated, _("{names} must be unique.").format(names=names))
    name = f"together_{sha256(ids.encode()).hexdigest()[:24]}"
    keys = ", ".join(f"md5({c.id})" if c.kind.free_text else c.id for c in columns)
    return Constraint(
        name,
        columns,
        f"CREATE UNIQUE INDEX {name} ON {table.relation} ({keys})",
        f"DROP INDEX {table.physical_schema}.{name}",
        repeated,
        _("{names} must be unique together.").format(names=names),
    )


def _text_sql(column: SnapshotColumn) -> str:
    return f"array_to_string(t.{column.id}, ', ')" if column.kind.is_list and column.options else f"t.{column.id}"


def _refusal(table: SnapshotTable, constraint: Constraint) -> Exception:
    shown = ", ".join(map(_text_sql, constraint.columns))
    found = fetch_all(
        f"SELECT t.id, concat_ws(', ', {shown}), count(*) OVER () FROM {table.relation} t"
        f" WHERE {constraint.offenders} ORDER BY t.id LIMIT {ROWS_NAMED}"
    )
    return rows_refusal(constraint.rule, [row[:2] for row in found], found[0][2] if found else 0)
