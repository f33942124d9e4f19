"""The registry of column types. Callers ask a type what to do and do not branch on its name."""

from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, ValueRules
from chatrooms.tables.schema.column_types.choices import MultiSelect, Select
from chatrooms.tables.schema.column_types.dates import Date, DateTime
from chatrooms.tables.schema.column_types.derived import Autonumber, Computed
from chatrooms.tables.schema.column_types.references import Attachment, Link, User
from chatrooms.tables.schema.column_types.scalars import Boolean, DecimalNumber, Integer, Text

__all__ = ["COLUMN_TYPES", "BadValue", "ColumnType", "ValueRules"]

COLUMN_TYPES: dict[str, ColumnType] = {
    kind.name: kind
    for kind in (
        Text(),
        Integer(),
        DecimalNumber(),
        Boolean(),
        Date(),
        DateTime(),
        Select(),
        MultiSelect(),
        User(),
        Link(),
        Attachment(),
        Autonumber(),
        Computed(),
    )
}
