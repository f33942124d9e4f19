"""Types that nobody writes."""

from typing import ClassVar

from chatrooms.tables.schema.column_types.base import ColumnType


class Autonumber(ColumnType):
    name = "autonumber"
    doc = "1, 2, 3 and so on without gaps, after an optional `prefix`. JSON: a string. Read-only."
    sql_type = "text"
    schema: ClassVar = {"type": "string", "readOnly": True}
    keys = frozenset({"prefix", "unique"})
    writable = False


class Computed(ColumnType):
    name = "computed"
    doc = "The value of `expression`, or a `rollup` of the records that link here. Read-only."
    sql_type = ""
    schema: ClassVar = {"readOnly": True}
    keys = frozenset({"expression", "rollup", "publish"})
    writable = False
    stored = False
