"""Types whose values name something else. That it exists is checked where they are written."""

from typing import Any, ClassVar
from uuid import UUID

from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, Target, ValueRules
from chatrooms.tables.schema.column_types.scalars import Integer

MAX_FILES = 100


def _uuid(value: Any, complaint: str) -> UUID:
    try:
        return UUID(str(value) if isinstance(value, str | UUID) else "")
    except ValueError:
        raise BadValue(complaint) from None


class User(ColumnType):
    name = "user"
    label = gettext_lazy("Person")
    icon = "user"
    widget = "user"
    described_as = pgettext_lazy("plain words", "a person")
    doc = "A person in the company. JSON: a user id."
    sql_type = "uuid"
    schema: ClassVar = {"type": "string", "format": "uuid"}
    plain_type = types.USER
    refers_to = Target.USER

    def from_json(self, value: Any, rules: ValueRules) -> UUID:
        return _uuid(value, _("must be a user id"))

    def as_json(self, value: Any, rules: ValueRules) -> str:
        return str(value)


class Link(ColumnType):
    name = "link"
    label = gettext_lazy("Link to a table")
    icon = "link"
    widget = "link"
    described_as = pgettext_lazy("plain words", "a record of {table}{where}")
    doc = "A record of `table`, which may be this table. JSON: a record id."
    sql_type = "bigint"
    schema: ClassVar = {"type": "integer", "minimum": 1}
    keys = frozenset({"required", "unique", "table"})
    refers_to = Target.RECORD

    def value_type(self, rules: ValueRules, link: types.LinkType | None) -> types.Type:
        assert link is not None
        return link

    def from_json(self, value: Any, rules: ValueRules) -> int:
        try:
            return Integer().from_text(str(value), rules)
        except BadValue:
            raise BadValue(_("must be a record id")) from None


class Attachment(ColumnType):
    name = "attachment"
    label = gettext_lazy("Files")
    icon = "paperclip"
    widget = "attachment"
    described_as = pgettext_lazy("plain words", "files")
    doc = "Files. JSON: a list of {id, name, size, content_type}; to write, the ids are enough."
    sql_type = "jsonb"
    schema: ClassVar = {"type": "array", "items": {"type": "string", "format": "uuid"}}
    keys = frozenset({"required"})
    plain_type = types.ATTACHMENT
    is_list = True
    refers_to = Target.FILES

    def from_json(self, value: Any, rules: ValueRules) -> list[dict[str, Any]] | None:
        """Gives `{id}` for each file; `attachments.describe_files` adds the rest."""
        complaint = _("must be a list of uploaded files")
        if not isinstance(value, list):
            raise BadValue(complaint)
        if len(value) > MAX_FILES:
            raise BadValue(_("can hold at most {limit} files").format(limit=MAX_FILES))
        ids = (_uuid(file.get("id") if isinstance(file, dict) else file, complaint) for file in value)
        return [{"id": str(file_id)} for file_id in dict.fromkeys(ids)] or None

    def as_text(self, value: Any, rules: ValueRules) -> str:
        return ", ".join(file["name"] for file in value)
