"""The requests and answers of the table routes."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from chatrooms.core.schemas import Name, Shape
from chatrooms.core.wording import lasting as _
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE

MAX_COLUMNS = 250
MAX_GROUP_SIZE = 5000
MAX_NAME = 200
MAX_OPTIONS = 1000
MAX_PAGE = 1000

Description = Annotated[str, Field(max_length=2000)]
MemberAccess = Literal["none", "read", "write"]
UniqueTogether = Annotated[list[Annotated[list[str], Field(min_length=2, max_length=10)]], Field(max_length=20)]


class RollupSpec(Shape):
    table: str = Field(description="The table whose records link here.")
    link: str = Field(description="Its link column.")
    function: Literal["sum", "count", "avg", "min", "max"]
    column: str | None = None


class FormatSpec(Shape):
    style: Literal["number", "money", "percent", "link"]
    symbol: Annotated[str, Field(min_length=1, max_length=10)] | None = Field(
        None, exclude_if=lambda symbol: symbol is None, description="For money, such as `NT$`."
    )
    places: int | None = Field(None, ge=0, le=MAX_SCALE, exclude_if=lambda places: places is None)

    @model_validator(mode="after")
    def _has_what_its_style_takes(self) -> Self:
        if self.symbol and self.style != "money":
            raise ValueError(_("only money takes a symbol"))
        if self.places is not None and self.style == "link":
            raise ValueError(_("a link takes no places"))
        return self


class ColumnSettings(Shape):
    required: bool = False
    unique: bool = False
    default: Any = None
    scale: int | None = Field(None, ge=0, le=MAX_SCALE, description="For decimal; default 2.")
    options: list[Name] | None = Field(None, max_length=MAX_OPTIONS, description="For select and multi_select.")
    table: str | None = Field(None, description="For link: a table's name or id.")
    prefix: str | None = Field(None, max_length=50, description="For autonumber.")
    format: FormatSpec | None = Field(None, description="How pages show a number or a text.")
    expression: str | None = Field(None, description="For computed.")
    rollup: RollupSpec | None = Field(None, description="For computed.")
    publish: bool = Field(False, description="Show a computed value whose source is less readable.")

    @field_validator("type", check_fields=False)
    @classmethod
    def _known_type(cls, name: str | None) -> str | None:
        if name is not None and name not in COLUMN_TYPES:
            raise ValueError(_("must be one of: {options}").format(options=", ".join(COLUMN_TYPES)))
        return name


class ColumnSpec(ColumnSettings):
    name: Name
    type: str = Field(json_schema_extra={"enum": list(COLUMN_TYPES)})


class Notation(Shape):
    """How numbers and dates are written, where their text could mean two things."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    calendar: Literal["gregorian", "roc", "buddhist"] | None = Field(None, description="Of years such as 78 or 2569.")


class ColumnPatch(ColumnSettings, Notation):
    """Only the keys that are given change."""

    name: Name | None = None
    type: str | None = None
    position: int | None = Field(None, ge=0, description="Moves the column; the first is 0.")
    key: str | None = Field(None, description="When becoming a link: the column of `table` that the values match.")
    rename_options: dict[str, Name] = Field({}, description="Old option to new, in records too.")


class ColumnOut(ColumnSpec):
    id: str
    value_type: str = Field(description="`type`, or for a computed column the type of its value.")


_LABEL = "The column that names a record in links and pickers. With null it is chosen automatically."


class TableSpec(Shape):
    name: Name
    description: Description | None = None
    member_access: MemberAccess = "read"
    columns: list[ColumnSpec] = Field(max_length=MAX_COLUMNS)
    unique_together: UniqueTogether = []
    label: str | None = Field(None, description=_LABEL)


class TablePatch(Shape):
    name: Name | None = None
    description: Description | None = None
    member_access: MemberAccess | None = None
    unique_together: UniqueTogether | None = None
    label: str | None = Field(None, description=_LABEL)
    moderator_ids: list[UUID] | None = Field(None, max_length=200)


class TableOut(Shape):
    id: str
    name: str
    description: str
    member_access: str
    columns: list[ColumnOut]
    unique_together: list[list[str]]
    label: str | None = Field(description=_LABEL)
    moderator_ids: list[UUID]
    tag_ids: list[str]
    can_write: bool
    can_manage: bool


class ModeratorSpec(Shape):
    user_id: UUID


class DeletedOut(Shape):
    """A table, or with `column_id` a column, that can be restored."""

    table_id: str
    column_id: str | None = None
    name: str
    table_name: str
    deleted_at: datetime


class TagSpec(Shape):
    name: Name
    table_ids: list[str] = Field(max_length=1000)


class TagPatch(Shape):
    name: Name | None = None
    table_ids: list[str] | None = Field(None, max_length=1000)


class TagOut(TagSpec):
    id: UUID


class FileOut(Shape):
    id: UUID
    name: str
    size: int
    content_type: str


class RecordFilter(Shape):
    where: str | None = Field(None, description="An expression, such as `$row.Stock < 10`.")
    search: str | None = Field(None, max_length=200)


class RecordQuery(RecordFilter):
    order_by: str | None = Field(None, max_length=2000, description="Such as `-Price,Name`.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: str | None = None
    labels: bool = Field(False, description="Add `labels`: names for each link and user value.")


class RecordOut(Shape):
    id: int
    version: int
    values: dict[str, Any]
    labels: dict[str, str | None] | None = Field(None, description="Only when asked for.")


class CountOut(Shape):
    count: int


class GroupSpec(Shape):
    name: Name
    user_ids: Annotated[list[UUID], Field(max_length=MAX_GROUP_SIZE)] = []


class GroupPatch(Shape):
    name: Name | None = None
    user_ids: Annotated[list[UUID], Field(max_length=MAX_GROUP_SIZE)] | None = None


class GroupOut(Shape):
    id: UUID
    name: str
    user_ids: list[UUID]


class Rules(Shape):
    """Conditions on `$row`, `$user` and `$today`. One that is left out allows everything."""

    read: str | bool | None = Field(None, exclude_if=lambda rule: rule is None)
    write: str | bool | None = Field(None, exclude_if=lambda rule: rule is None)


class AccessRules(Rules):
    columns: dict[str, Rules] = Field({}, max_length=MAX_COLUMNS, description="By column name or id.")
    message: Description | None = Field(
        None, exclude_if=lambda message: message is None, description="What a refused writer is told."
    )
