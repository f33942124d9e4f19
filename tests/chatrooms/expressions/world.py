"""A small shop with every column type, as real tables and as Python values."""

import json
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

from django.db import DatabaseError, connection

from chatrooms.core.wording import unpack
from chatrooms.expressions import (
    WHOLE_DATA,
    Group,
    Rollup,
    Schema,
    Scope,
    Table,
    Value,
    compile_expression,
    to_json,
    types,
)
from chatrooms.tables.schema.snapshot import SnapshotColumn as Column

ZONE = ZoneInfo("Asia/Taipei")
NOW = datetime(2026, 3, 1, 0, 30, tzinfo=ZONE)

PRODUCTS = [
    {
        "SKU": "A-1", "A": 1, "B": 4, "Unit price": Decimal("9.90"), "Active": True, "Due": date(2026, 1, 31),
        "At": NOW, "Status": "open", "Tags": ["red", "big"], "庫存": 7, "Parent": None,
    },
    {
        "SKU": "50% 'off' {x} $$ \\", "A": 6, "B": 0, "Unit price": Decimal("-2.50"), "Active": False,
        "Due": date(2024, 2, 29), "At": datetime(2025, 12, 31, 23, 59, 59, tzinfo=ZONE), "Status": "closed",
        "Tags": ["red"], "Parent": 1,
    },
    {"SKU": "台北"},
    {"SKU": " x ", "A": 2**63 - 1, "B": -3, "Unit price": Decimal("0.05"), "Due": date(9999, 12, 31), "Parent": 2},
]  # fmt: skip
LINES = [
    {"Product": 1, "Qty": 2, "Amount": Decimal("10.00")},
    {"Product": 1, "Qty": None, "Amount": Decimal("5.00")},
    {"Product": 2, "Qty": 3, "Amount": None},
]
LINE_INPUT = types.ObjectType(
    (("sku", types.TEXT), ("qty", types.INTEGER), ("notes", types.ListType(types.TEXT)), ("at", types.DATETIME))
)


@dataclass(frozen=True)
class Failure:
    code: str
    message: str


def shop(namespace="shop", company_id=None, extra=(), time_zone=ZONE.key):
    products = (
        Column("col_a0", "SKU", "text", required=True),
        Column("col_a1", "A", "integer"),
        Column("col_a2", "B", "integer"),
        Column("col_a3", "Unit price", "decimal"),
        Column("col_a4", "Active", "boolean"),
        Column("col_a5", "Due", "date"),
        Column("col_a6", "At", "datetime"),
        Column("col_a7", "Status", "select", options=("open", "closed")),
        Column("col_a8", "Tags", "multi_select", options=("red", "big")),
        Column("col_a9", "庫存", "integer"),
        Column("col_aa", "Parent", "link", link_table_id="products"),
        Column("col_ab", "Owner", "user"),
        Column("col_ac", "Files", "attachment"),
        Column("col_ad", "Ratio", "computed", expression="$row.col_a1 / $row.col_a2"),
        Column("col_ae", "Sold", "computed", rollup=Rollup("lines", "col_b0", "sum", "col_b2")),
        Column("col_af", "Twice", "computed", expression="$row.col_ae * 2"),
        *extra,
    )
    lines = (
        Column("col_b0", "Product", "link", link_table_id="products", required=True),
        Column("col_b1", "Qty", "integer"),
        Column("col_b2", "Amount", "decimal"),
    )
    tables = (
        Table("products", "Products", f"{namespace}.tbl_a", products),
        Table("lines", "Lines", f"{namespace}.tbl_b", lines),
    )
    return Schema(tables, time_zone, str(company_id or uuid4()), groups=(Group(str(UUID(int=1)), "Sales"),))


def scope_of(schema, strict=False, user_id=None):
    products, lines = schema.tables
    items = json.dumps([{"sku": "A-1", "qty": 2, "notes": ["x", "y"], "at": NOW.isoformat()}, {"sku": ""}])
    variables = {
        "row": Value("t", products.row_type, True),
        "nothing": Value(f"ROW({', '.join(['NULL'] * 5)})::{lines.relation}", lines.row_type),
        "lines": Value(f"ARRAY(SELECT l FROM {lines.relation} l ORDER BY id)", types.ListType(lines.row_type)),
        "user": Value(f"'{user_id or uuid4()}'::uuid", types.USER, True),
        "now": Value(f"'{NOW.isoformat()}'::timestamptz", types.DATETIME, True),
        "input": {
            "qty": Value("3::bigint", types.INTEGER, True),
            "note": Value("NULL::text", types.TEXT),
            "items": Value(f"ARRAY(SELECT jsonb_array_elements('{items}'))", types.ListType(LINE_INPUT)),
        },
    }
    return Scope(schema, WHOLE_DATA, variables, strict)


def query(sql, parameters=()):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else None


class World:
    def __init__(self, cast):
        self.cast = cast
        self.namespace = f"shop_{uuid4().hex}"
        self.schema = self.reshaped()
        query(f"CREATE SCHEMA {self.namespace}")
        for table, rows in zip(self.schema.tables, (PRODUCTS, LINES), strict=True):
            stored = [column for column in table.columns if not column.is_computed]
            declared = ", ".join(f"{column.id} {self.schema.stored_type(column).sql}" for column in stored)
            query(f"CREATE TABLE {table.relation} (id bigserial PRIMARY KEY, version integer, {declared})")
            for row in rows:
                query(
                    f"INSERT INTO {table.relation} VALUES (DEFAULT, 1{', %s' * len(stored)})",
                    [row.get(column.name) for column in stored],
                )

    def reshaped(self, **changes):
        return shop(self.namespace, self.cast.owner.access.company_id, **changes)

    def scope(self, strict=False, **changes):
        return scope_of(self.reshaped(**changes) if changes else self.schema, strict, self.cast.owner.id)

    def value(self, text, row=1, strict=False, into=None, **changes):
        scope = self.scope(strict, **changes)
        return self.run(compile_expression(text, scope, into), row, scope.schema.time_zone)

    def run(self, compiled, row=1, time_zone=ZONE.key):
        """The result in its JSON form, or the failure that it raised."""
        assert compiled.problems == ()
        selected = to_json(compiled.value, time_zone)
        try:
            [(kind, result)] = query(
                f"SELECT pg_typeof({compiled.sql}) = %s::regtype, ({selected})::text "
                f"FROM {self.schema.tables[0].relation} t WHERE id = %s",
                [compiled.type.sql, row],
            )
        except DatabaseError as error:
            diagnosis = error.__cause__.diag
            if diagnosis.sqlstate == "22003":
                return Failure("arithmetic_error", diagnosis.message_primary)
            assert diagnosis.sqlstate == "CC001", (compiled.stored, error)
            return Failure(diagnosis.message_detail, unpack(diagnosis.message_primary))
        assert kind, f"{compiled.stored} is not held as {compiled.type.sql}"
        assert result is not None or not compiled.required, compiled.stored
        return json.loads(result or "null")
