"""The requests and answers of import and export."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.schemas import Name, Shape
from chatrooms.tables.limits import MAX_KEY_COLUMNS
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE
from chatrooms.tables.schemas import MAX_OPTIONS, Notation, RecordFilter, TableOut
from chatrooms.tables.transfer.limits import MAX_TABLES

if TYPE_CHECKING:
    ImportType = str
else:
    ImportType = Literal[tuple(name for name, kind in COLUMN_TYPES.items() if kind.importable or kind.numbered)]


class ColumnChoice(Shape):
    """What to do with one column of the file."""

    skip: bool = False
    column: str | None = Field(None, description="In an existing table: the column that it goes into.")
    add: bool = Field(False, description="In an existing table: add the column, if the table lacks it.")
    key: str | None = Field(None, description="For a link: the column of the linked table that the values match.")
    name: Name | None = Field(None, description="For a new table or an added column, as are the keys below.")
    type: ImportType | None = None
    scale: int | None = Field(None, ge=0, le=MAX_SCALE)
    options: list[Name] | None = Field(None, max_length=MAX_OPTIONS, description="By default, the values found.")
    table: str | None = Field(
        None, description='For a link: a name, an id, or "#2" for the second table of this import. By default, itself.'
    )


class _Form(Shape):
    @model_validator(mode="before")
    @classmethod
    def _without_blank_fields(cls, fields: Any) -> Any:
        return {key: value for key, value in fields.items() if value != ""} if isinstance(fields, dict) else fields

    @field_validator("columns", "tables", mode="before", check_fields=False)
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json.loads(value.encode()) if isinstance(value, str) else value


_PREVIEW = "Check everything and describe the result, but write nothing."
_SUGGEST = "Find keys, links and labels from the values, and continue numbers as an autonumber."


class FileOptions(_Form, Notation):
    name: Name | None = Field(None, description="For a new table. By default, the file's name.")
    encoding: str | None = Field(None, max_length=40, description="Of a text file, such as big5. By default, UTF-8.")
    key: str | Annotated[list[str], Field(max_length=MAX_KEY_COLUMNS)] | None = Field(
        None, description="A row whose value in this column matches a record updates it. Several go in a JSON list."
    )
    label: str | None = Field(None, description="For a new table: the column that names a record.")
    sheet: str | None = Field(None, max_length=200, description="By default, the first that holds a table.")
    separator: Literal[",", ";", "|", "\t", "tab"] | None = None
    header_row: int | None = Field(None, ge=0, le=1000, description="From 1; 0 when there is no header.")
    first_row: int | None = Field(None, ge=1, lt=2**31, description="The first row of data.")
    last_row: int | None = Field(None, ge=1, lt=2**31, description="The last row of data.")
    day_numbers: Literal["1900", "1904"] | None = Field(None, description="The date system of numbers such as 46082.")
    dashes: Literal["zero", "blank"] | None = Field(None, description="What a lone dash is in a column of numbers.")
    negative: Literal["dr", "cr"] | None = Field(None, description="Which of the amounts marked DR or CR are negative.")
    extra_rows: Literal["skip", "import"] | None = Field(None, description="Totals, notes and repeated headers.")
    hidden_rows: Literal["skip", "import"] | None = Field(None, description="Rows that a sheet hides or filters out.")
    uncalculated: Literal["blank"] | None = Field(None, description="Read a formula with no stored result as empty.")
    nulls: Literal["text", "blank"] | None = Field(None, description="What the word NULL is in a column of text.")
    blanks: Literal["keep", "clear"] | None = Field(None, description="What an empty cell does to a stored value.")
    similar_keys: Literal["update", "add"] | None = Field(
        None, description="For a key that differs from a record's only in case, accents, spaces or leading zeros."
    )
    columns: dict[str, ColumnChoice] = Field({}, description='JSON, by header or by position such as "#3".')

    @field_validator("key", mode="before")
    @classmethod
    def _key_from_json(cls, value: Any) -> Any:
        """A header may start with a bracket too."""
        with suppress(Refusal):
            if isinstance(value, str) and value.startswith('["'):
                return json.loads(value.encode())
        return value

    @property
    def keys(self) -> list[str]:
        return [self.key] if isinstance(self.key, str) else self.key or []


class ImportOptions(FileOptions):
    update_only: bool = Field(False, description="With `key`: leave out the rows that match no record.")
    numbers: Literal["keep", "new"] | None = Field(
        None, description="When `key` is an autonumber: whether a new record keeps the file's number."
    )
    remembered: bool = Field(False, description="Take the fields left out from the last import with these headers.")
    preview: bool = Field(False, description=_PREVIEW)
    suggest: bool = Field(False, description=_SUGGEST)


class TableChoice(FileOptions):
    file: str = Field(description='Its name, or its place among the files, such as "#2".')


class ImportManyOptions(_Form):
    tables: list[TableChoice] | None = Field(
        None, min_length=1, max_length=MAX_TABLES, description="JSON. By default, each file and each visible sheet."
    )
    preview: bool = Field(False, description=_PREVIEW)
    suggest: bool = Field(True, description=_SUGGEST)


class ImportedColumn(Shape):
    position: int
    header: str
    name: str | None = None
    type: str | None = None
    scale: int | None = None
    skipped: bool = False
    unknown: bool = Field(False, description="It is skipped because the table has no such column.")
    added: bool = Field(False, description="The import adds it to an existing table.")
    table: str | None = Field(None, description="For a link: the name of the linked table.")
    key: str | None = Field(None, description="For a link in a new table: the column that its values match.")
    next_number: str | None = Field(None, description="For an autonumber in a new table.")


class MissedLink(Shape):
    """A column that would have been a link, but for some values."""

    column: str
    table: str
    row: int
    value: str = Field(description="The first that matches no record.")


class KeyedRow(Shape):
    row: int
    key: str = Field(description="As the file has it.")


class ChangedValue(Shape):
    column: str
    old: str | None
    new: str | None


class ChangedRow(KeyedRow):
    values: list[ChangedValue]


class ImportReport(Shape):
    status: Literal["preview", "succeeded", "pending_approval"]
    run_id: UUID | None = None
    name: str = Field(description="Of the table.")
    table_id: str | None = Field(None, description="Null in the preview of a new table.")
    row_count: int
    inserted: int
    updated: int = Field(description="Leaves out records whose values were already the same.")
    unmatched: int = Field(0, description="With `key`: how many rows match no record.")
    unmatched_rows: list[KeyedRow] = Field([], description="The first 50 of them.")
    changes: list[ChangedRow] = Field(
        [], description="In a preview with `key`: the first 50 rows that change a record."
    )
    left_out: int = Field(0, description="How many rows `extra_rows` and `hidden_rows` left out.")
    label: str | None = Field(None, description="In a new table: the column that names a record.")
    missed_links: list[MissedLink] = []
    nulls: Literal["text", "blank"] | None = Field(None, description="How NULL was read as text, if the file has it.")
    header_row: int
    sheet: str | None
    sheets: list[str]
    columns: list[ImportedColumn]
    rows: list[list[str | None]] = Field([], description="In a preview: the first rows as read, by `columns`.")


class ImportedTable(TableOut):
    imported: ImportReport


class ImportedTables(Shape):
    status: Literal["preview", "succeeded"]
    run_id: UUID | None = None
    tables: list[ImportReport]


class ExportQuery(RecordFilter):
    format: Literal["csv", "xlsx"] = "csv"
    order_by: str | None = Field(None, max_length=2000, description="Such as `-Price,Name`.")
