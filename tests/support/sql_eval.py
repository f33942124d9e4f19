"""The databases of Defog's SQL-Eval as rooms, with PostgreSQL's own answers to its questions.

    database = Database(shared_data / "sql-eval", "broker", cast.owner.access)
    for question in database.questions:
        question.text, question.answers

The room's company must keep UTC. A declared foreign key becomes a link, so `broker`, which declares none, has no links.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import uuid4

from django.db import transaction

from chatrooms.core.permissions import room_access
from chatrooms.tables.changes.tables import create_table
from chatrooms.tables.sql import execute, fetch_all, fetch_column
from chatrooms.tables.writes.edits.batches import create_records

DATABASES = ("broker", "car_dealership")
_TYPES = {
    "character varying": "text",
    "text": "text",
    "integer": "integer",
    "bigint": "integer",
    "numeric": "decimal",
    "boolean": "boolean",
    "date": "date",
    "timestamp without time zone": "datetime",
}
_LINKS = """
    SELECT attname, confrelid::regclass::text FROM pg_constraint
    JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1] WHERE contype = 'f' AND conrelid = %s::regclass"""


@dataclass(frozen=True)
class Answer:
    sql: str
    rows: list[tuple]
    unlimited: list[tuple]
    """Without the final LIMIT. Any of the rows that tie at the limit will do."""


@dataclass(frozen=True)
class Question:
    number: int
    """Its place in questions.json, from 0."""
    text: str
    instructions: str
    answers: list[Answer]
    """All are right."""


class Database:
    """Many rows are dated from today, so the rows and the answers are all read at one moment, `now`."""

    def __init__(self, folder, name, access):
        self.schema = f"{name}_{uuid4().hex}"
        listed = json.loads((folder / "questions.json").read_text())
        self.descriptions = json.loads((folder / f"{name}.columns.json").read_text())
        with transaction.atomic():
            execute(f"CREATE SCHEMA {self.schema}")
            self._enter()
            execute((folder / f"{name}.sql").read_text())
            (self.now,) = fetch_column("SELECT now()")
            self.questions = [
                Question(number, each["question"], each["instructions"], [*map(_answer, _statements(each["sql"]))])
                for number, each in enumerate(listed)
                if each["database"] == name
            ]
            made = fetch_column("SELECT relname FROM pg_class WHERE relnamespace = %s::regnamespace AND relkind = 'r'"
                                " ORDER BY oid", [self.schema])  # fmt: skip
            tables = [self._read(table) for table in made]
        record_ids = {}
        for spec, rows in tables:
            table = create_table(room_access(access.user_id, access.room_id), spec)
            links = {each["name"]: record_ids[each["table"]] for each in spec["columns"] if each["type"] == "link"}
            values = [{key: links[key][cell] if key in links else cell for key, cell in row.items()} for row in rows]
            create_records(room_access(access.user_id, access.room_id), table.id, values)
            record_ids[spec["name"]] = {row.get("id"): number for number, row in enumerate(rows, 1)}

    def answer(self, sql):
        """To other SQL on the same data. It should not depend on today's date."""
        with transaction.atomic():
            self._enter()
            return _answer(sql)

    def _enter(self):
        execute(f"SET LOCAL search_path = {self.schema}; SET LOCAL TIME ZONE 'UTC'")

    def _read(self, table):
        name = next(each for each in self.descriptions if each.lower() == table)
        spelled = {each["column_name"].lower(): each for each in self.descriptions[name]}
        links = dict(fetch_all(_LINKS, [table]))
        found = fetch_all(
            "SELECT column_name, data_type FROM information_schema.columns"
            " WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            [self.schema, table],
        )
        names = [spelled[column]["column_name"] if column in spelled else column for column, _type in found]
        columns = [
            {"name": each, **({"type": "link", "table": links[column]} if column in links else {"type": _TYPES[kind]})}
            for each, (column, kind) in zip(names, found, strict=True)
        ]
        notes = [f"{each['column_name']}: {text}" for each in spelled.values() if (text := each["column_description"])]
        stored = fetch_all(f"SELECT * FROM {table}" + (" ORDER BY id" if "id" in names else ""))
        rows = [dict(zip(names, map(_as_json, row), strict=True)) for row in stored]
        return {"name": name, "description": "\n".join(notes), "columns": columns}, rows


def _statements(sql):
    return [each.strip() for each in sql.split(";") if each.strip()]


def _answer(sql):
    return Answer(sql, fetch_all(sql), fetch_all(re.sub(r"LIMIT \d+$", "", sql)))


def _as_json(value):
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC).isoformat()
    return str(value) if isinstance(value, date | Decimal) else value
