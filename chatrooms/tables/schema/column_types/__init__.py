"""The registry of column types. Callers ask a type what to do and do not branch on its name."""

from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, Target, ValueRules
from chatrooms.tables.schema.column_types.choices import MultiSelect, Select
from chatrooms.tables.schema.column_types.dates import Date, DateTime
from chatrooms.tables.schema.column_types.derived import Autonumber, Computed, ValueList
from chatrooms.tables.schema.column_types.references import Attachment, Link, User
from chatrooms.tables.schema.column_types.scalars import Boolean, DecimalNumber, Integer, Text

__all__ = ["COLUMN_TYPES", "LIST", "BadValue", "ColumnType", "Target", "ValueRules", "kind_of_result"]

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
LIST = ValueList()

_OF_RESULT: dict[type, ColumnType] = {
    types.BooleanType: COLUMN_TYPES["boolean"],
    types.IntegerType: COLUMN_TYPES["integer"],
    types.DecimalType: COLUMN_TYPES["decimal"],
    types.DateType: COLUMN_TYPES["date"],
    types.DatetimeType: COLUMN_TYPES["datetime"],
    types.UserType: COLUMN_TYPES["user"],
    types.LinkType: COLUMN_TYPES["link"],
    types.RowType: COLUMN_TYPES["link"],
    types.AttachmentType: COLUMN_TYPES["attachment"],
    types.ListType: LIST,
}


def kind_of_result(result: types.Type) -> ColumnType:
    """The type that shows, filters and exports what a formula gives."""
    return _OF_RESULT.get(type(result), COLUMN_TYPES["text"])
