"""Types that nobody writes."""

from typing import ClassVar

from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import ColumnType


class Autonumber(ColumnType):
    name = "autonumber"
    label = gettext_lazy("Automatic number")
    icon = "hash"
    widget = "autonumber"
    doc = "1, 2, 3 and so on without gaps, after an optional `prefix`. JSON: a string. Read-only."
    sql_type = "text"
    schema: ClassVar = {"type": "string", "readOnly": True}
    keys = frozenset({"prefix", "unique"})
    plain_type = types.TEXT
    writable = False
    numbered = True
    is_text = True


class Computed(ColumnType):
    name = "computed"
    label = gettext_lazy("Formula")
    icon = "formula"
    widget = "computed"
    doc = "The value of `expression`, or a `rollup` of the records that link here. Read-only."
    sql_type = ""
    schema: ClassVar = {"readOnly": True}
    keys = frozenset({"expression", "rollup", "publish", "format"})
    writable = False
    stored = False


class ValueList(ColumnType):
    """No column has this type, but a formula can give a list and a command can take one."""

    name = "list"
    widget = "list"
    described_as = pgettext_lazy("plain words", "a list, each item with {fields}")
    keys = frozenset()
    writable = False
    stored = False
    is_list = True
