"""A folder of questions with reference SQL, in the layout that docs/reference/evaluation-cases.md describes."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg
from django.db import connection
from django.utils.dateparse import parse_duration
from pydantic import BaseModel, TypeAdapter, ValidationError

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.schema.loading import refreshed
from chatrooms.tables.writes.edits.batches import create_records
from composer.evaluation.cases import BadCases, Row

QUERY_SECONDS = 20
_MOST_ROWS = 10_000
_TYPES = {"N": "integer", "B": "boolean", "S": "text"}
_INTERVAL = re.compile(r"P(?=.)([\d.]+D)?(T[\d.]+[\d.HMS]+)?")
# Inside a function that runs as its owner, a statement cannot take back the connection's own role.
_READING = """
    GRANT USAGE ON SCHEMA {role} TO {role};
    GRANT SELECT ON ALL TABLES IN SCHEMA {role} TO {role};
    CREATE FUNCTION rows_of(statement text) RETURNS SETOF text
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = {role} AS $$
    DECLARE each record;
    BEGIN
        FOR each IN EXECUTE statement LOOP RETURN NEXT row_to_json(each); END LOOP;
    END $$;
    ALTER FUNCTION rows_of OWNER TO {role}
"""
_COLUMNS = """
    SELECT c.relname, a.attname, format_type(a.atttypid, a.atttypmod), t.typname, t.typcategory, (
        SELECT confrelid::regclass::text FROM pg_constraint
        WHERE conrelid = c.oid AND contype = 'f' AND conkey = ARRAY[a.attnum]
    ), EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u') AND conkey = ARRAY[a.attnum])
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'r' AND a.attnum > 0 ORDER BY c.oid, a.attnum
"""


class Question(BaseModel):
    database: str
    question: str
    instructions: str = ""
    category: str = ""
    sql: str

    @property
    def request(self) -> str:
        return f"{self.question}\n{self.instructions}".strip()


@dataclass(frozen=True)
class _Column:
    name: str
    sql_type: str
    spec: Row
    description: str


def load_questions(folder: Path) -> list[Question]:
    try:
        return TypeAdapter(list[Question]).validate_json((folder / "questions.json").read_bytes())
    except (OSError, ValidationError) as error:
        raise BadCases(f"{folder}: {error}") from None


@contextmanager
def loaded(folder: Path, name: str) -> Iterator["Database"]:
    """The database in a schema of its own, with a role that can only read it. A model's SQL runs as that role."""
    database = Database(folder, name)
    role = database.role
    with _connect() as owner:
        owner.execute(f"CREATE ROLE {role}; CREATE SCHEMA {role}")
        try:
            owner.execute(f"SET search_path = {role}")
            owner.execute((folder / f"{name}.sql").read_bytes())
            owner.execute(_READING.format(role=role))
            yield database
        finally:
            owner.execute(f"DROP SCHEMA {role} CASCADE; DROP ROLE {role}")


def _connect() -> psycopg.Connection[Any]:
    given = connection.get_connection_params()
    shared = {key: given[key] for key in ("host", "port", "dbname", "user", "password") if given.get(key)}
    options = f"-c TimeZone=UTC -c IntervalStyle=iso_8601 -c statement_timeout={QUERY_SECONDS}s"
    return psycopg.connect(**shared, options=options, autocommit=True)


class Database:
    def __init__(self, folder: Path, name: str) -> None:
        self.role = f"questions_{secrets.token_hex(8)}"
        self.notes = json.loads((folder / f"{name}.columns.json").read_bytes())

    def run(self, sql: str) -> list[list[Any]]:
        """Raises psycopg's errors. Values are in the forms that a query's result has."""
        with _connect() as reader:
            rows = reader.execute(f"SELECT {self.role}.rows_of(%s) LIMIT {_MOST_ROWS}", [sql]).fetchall()
        return [json.loads(row, parse_float=Decimal, object_pairs_hook=_values) for (row,) in rows]

    def answers(self, question: Question) -> list[list[list[Any]]]:
        """Each is right. So is 0 for the sum of nothing, which SQL leaves empty."""
        found = [self.run(sql) for sql in question.sql.split(";") if sql.strip()]
        sums = found if "sum(" in question.sql.lower() else []
        return [*found, *([[0 if cell is None else cell for cell in row] for row in rows] for rows in sums)]

    @cached_property
    def tables(self) -> dict[str, list[_Column]]:
        """Under their names as the notes spell them."""
        spelt = {name.lower(): name for name in self.notes}
        tables: dict[str, list[_Column]] = {}
        for relation, name, sql_type, type_name, category, target, is_unique in self.run(_COLUMNS):
            table = spelt.get(relation, relation)
            note: Row = next((each for each in self.notes.get(table, ()) if each["column_name"].lower() == name), {})
            special = {"numeric": "decimal", "date": "date", "timestamp": "datetime", "timestamptz": "datetime"}
            spec = {"type": special.get(type_name) or _TYPES[category], "unique": is_unique}
            spec |= {"scale": int(sql_type.rstrip(")").partition(",")[2] or 6)} if type_name == "numeric" else {}
            spec |= {"type": "link", "table": spelt.get(target, target)} if target else {}
            column = _Column(note.get("column_name", name), sql_type, spec, note.get("column_description", ""))
            tables.setdefault(table, []).append(column)
        return tables

    def ddl(self) -> str:
        """The schema for a model that writes SQL, with the same notes as the room's tables have."""

        def line(column: _Column) -> str:
            link = f" REFERENCES {column.spec['table']}" if "table" in column.spec else ""
            note = f" -- {column.description}" if column.description else ""
            return f"  {column.name} {column.sql_type}{' UNIQUE' * column.spec['unique']}{link},{note}\n"

        return "\n".join(f"CREATE TABLE {name} (\n{''.join(map(line, each))});" for name, each in self.tables.items())

    def fill(self, access: RoomAccess) -> None:
        """Copies the tables into a room. Foreign keys become links."""
        places: dict[str, dict[Any, int]] = {}
        for name, columns in self.tables.items():
            rows = self.run(f"SELECT * FROM {name} ORDER BY 1")
            places[name] = {row[0]: place for place, row in enumerate(rows, 1)}
            notes = "; ".join(f"{each.name}: {each.description}" for each in columns if each.description)
            specs = [{"name": each.name, **each.spec} for each in columns]
            (table,) = create_tables(refreshed(access), [{"name": name, "description": notes, "columns": specs}])
            records = [
                {
                    each.name: places[each.spec["table"]].get(cell) if "table" in each.spec else cell
                    for each, cell in zip(columns, row, strict=True)
                }
                for row in rows
            ]
            create_records(refreshed(access), table.id, records)


def _values(pairs: list[tuple[str, Any]]) -> list[Any]:
    """By place, since columns can share a name. An interval becomes its days."""
    spans = [parse_duration(value) if _INTERVAL.fullmatch(str(value)) else None for _name, value in pairs]
    return [
        value if span is None else Decimal(str(span / timedelta(days=1)))
        for (_name, value), span in zip(pairs, spans, strict=True)
    ]
