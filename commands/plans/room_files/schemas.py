"""The archive of a room file, and the requests and answers of its routes."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, field_validator

from chatrooms.core import json
from chatrooms.core.schemas import Name, Shape
from commands.plans.room_files import limits
from commands.plans.schemas import Change, LeftOut, Object

FORMAT = "command-composer-room"
VERSIONS = (1, 2)

Count = Annotated[int, Field(ge=0, lt=2**53)]


class TableRecords(Shape):
    table: Name
    columns: list[Name] = Field(description="The stored columns, in the order of each record's values.")
    count: Count
    counters: list[Count] = Field([], description="The last number that each autonumber column gave.")


class Contents(Shape):
    """What an archive holds besides the room file. Tables and files are numbered from 1, in this order."""

    tables: list[TableRecords] = Field(max_length=limits.TABLES)
    users: list[str] = []
    files: list[str] = []


class Omissions(Shape):
    left_out: list[LeftOut] = []


class RoomExportQuery(Shape):
    records: bool = Field(False, description="Make a ZIP archive that also holds the records and their attachments.")


class RoomImportOptions(Shape):
    preview: bool = Field(False, description="Say what would happen, and change nothing.")
    records: bool = Field(True, description="Load an archive's records into the tables that have none.")
    prune: bool = Field(False, description="Also remove what an earlier import brought and the file no longer has.")
    force: bool = Field(False, description="Overwrite what was changed in this room since the last import.")
    check_examples: bool = Field(False, description="Refuse the file if a command's example would no longer run.")
    fingerprint: str | None = Field(None, description="From a preview. The import is refused if it would now differ.")
    secrets: Object = Field({}, repr=False, description="JSON: a value for each of `missing_secrets`.")
    users: dict[str, str] = Field({}, description="JSON: a username here for each of `missing_users`.")

    @field_validator("secrets", "users", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value


class RecordsChange(Shape):
    table: str
    count: int
    action: Literal["add", "skip"] = Field(description="`skip`: the table keeps the records that it has.")


class RoomImportReport(Shape):
    status: Literal["preview", "imported"]
    changes: list[Change] = []
    unchanged: int = 0
    records: list[RecordsChange]
    missing_secrets: list[str]
    missing_users: list[str]
    prunable: list[Change] = Field(description="What `prune` would remove.")
    left_out: list[LeftOut] = Field([], description="What the file's room has, but could not export.")
    drift: list[Change] = Field([], description="The changes that overwrite what was changed here, and take `force`.")
    fingerprint: str | None = Field(None, description="Null while a secret or a user is missing.")
    plan_id: UUID | None = Field(None, description="Its entry in the history, for an undo. Null if nothing changed.")
