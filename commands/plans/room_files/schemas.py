"""The room file, and the requests and answers of its routes."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import Field, field_validator, model_validator

from chatrooms.core import json
from chatrooms.core.schemas import Name, Shape
from chatrooms.tables.schemas import AccessRules, TableSpec
from commands.automation.schedules.schedules import MAX_SCHEDULES
from commands.automation.schemas import ApiToolSpec
from commands.automation.triggers.triggers import MAX_TRIGGERS
from commands.automation.webhooks.api_tools import MAX_TOOLS
from composer.room_files import limits

FORMAT = "command-composer-room"
VERSIONS = (1, 2)

Object = dict[str, Any]
Kind = Literal[
    "group", "access", "table", "column", "tag", "api_tool", "command", "approval", "trigger", "schedule", "workflow"
]


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_Named)


def by_place(things: Iterable[Named]) -> dict[tuple[str, int], Named]:
    """Columns and triggers may share a name, so each is known by its name and its place among its namesakes."""
    placed, seen = {}, Counter[str]()
    for thing in things:
        seen[thing.name] += 1
        placed[thing.name, seen[thing.name]] = thing
    return placed


class FileTrigger(Shape):
    name: Name
    on: str
    when: str | None = None
    actions: list[Object]
    enabled: bool = True


class FileGroup(Shape):
    """Its members stay in their own room."""

    name: Name


class FileTable(TableSpec):
    access: AccessRules | None = None
    approval: Object | None = None
    triggers: list[FileTrigger] = Field([], max_length=MAX_TRIGGERS)


class FileTag(Shape):
    name: Name
    tables: list[Name]


class FileCommand(Shape):
    name: Name
    description: str = ""
    visibility: str = "private"
    run_if: str | bool | None = None
    agent_enabled: bool = False
    agent_tool_name: str | None = Field(None, pattern="^[a-z][a-z0-9_]{0,63}$")
    definition: Object


class FileSchedule(Shape):
    command: Name
    cron: str
    inputs: Object = {}
    enabled: bool = True


class FileWorkflow(Shape):
    name: Name
    yaml: list[str] = Field(description="Its lines.")


class RoomFile(Shape):
    """Each part is what its own route takes, with references such as `<user:ada>` in place of ids."""

    format: Literal["command-composer-room"]
    version: Literal[1, 2] = Field(description="2 if it has groups, access rules or a `run_if`.")
    groups: list[FileGroup] = Field([], max_length=limits.TABLES)
    tables: list[FileTable] = Field([], max_length=limits.TABLES)
    tags: list[FileTag] = Field([], max_length=limits.TABLES)
    api_tools: list[ApiToolSpec] = Field([], max_length=MAX_TOOLS)
    commands: list[FileCommand] = Field([], max_length=limits.COMMANDS)
    schedules: list[FileSchedule] = Field([], max_length=MAX_SCHEDULES)
    workflows: list[FileWorkflow] = Field([], max_length=limits.WORKFLOWS)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        for part in ("groups", "tables", "tags", "api_tools", "commands", "workflows"):
            names = [each.name for each in getattr(self, part)]
            counts = Counter(map(str.lower, names) if part in ("commands", "workflows") else names)
            if repeated := [name for name, count in counts.items() if count > 1]:
                raise ValueError(f"`{part}` has the name {repeated[0]} twice.")
        return self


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


class RoomExportQuery(Shape):
    records: bool = Field(False, description="Make a ZIP archive that also holds the records and their attachments.")


class RoomImportOptions(Shape):
    preview: bool = Field(False, description="Say what would happen, and change nothing.")
    records: bool = Field(True, description="Load an archive's records into the tables that have none.")
    secrets: Object = Field({}, repr=False, description="JSON: a value for each of `missing_secrets`.")
    users: dict[str, str] = Field({}, description="JSON: a username here for each of `missing_users`.")

    @field_validator("secrets", "users", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value


class RoomChange(Shape):
    kind: Kind
    name: str
    action: Literal["add", "update"]
    fields: list[str] = Field([], description="What an update changes.")


class RecordsChange(Shape):
    table: str
    count: int
    action: Literal["add", "skip"] = Field(description="`skip`: the table keeps the records that it has.")


class RoomImportReport(Shape):
    status: Literal["preview", "imported"]
    changes: list[RoomChange]
    unchanged: int
    records: list[RecordsChange]
    missing_secrets: list[str]
    missing_users: list[str]
