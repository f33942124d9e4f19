"""The bodies of the command routes."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from pydantic import Field, RootModel

from chatrooms.core.schemas import Paging, Shape
from commands.language.definition import CommandCreateRequest
from commands.language.input_fields import InputField
from commands.language.parts import Unread
from commands.language.problems import Problem

__all__ = ["CommandCreateRequest", "InputField", "Problem"]

Json = dict[str, Any]
Visibility = Literal["private", "chatroom"]


class CommandValidationReport(Shape):
    valid: bool
    errors: list[Problem]
    advisories: list[Problem]
    table_ids: list[str]


class _Saved(Shape):
    name: str
    description: str
    visibility: Visibility
    agent_enabled: bool
    definition: Json = Field(description="With current names, and with callback secrets as `<REDACTED>`.")
    revision: int
    author_id: UUID

    def as_request(self) -> Json:
        """Ready to edit and save again. It leaves out `run_if`, which a save then keeps."""
        return self.model_dump(include=set(CommandCreateRequest.model_fields) - {"run_if"})


class RevisionOut(_Saved):
    created_at: datetime


class CommandOut(_Saved):
    id: UUID
    table_ids: list[str]
    agent_tool_name: str | None = Field(description="Null unless `agent_enabled`.")
    execute_path: str
    read_only: bool = Field(description="It writes to no table.")
    run_if: str | None = Field(description="The condition on `$user` that a runner must meet.")
    can_run: bool = Field(description="False for someone who may edit it but fails its `run_if`.")
    can_edit: bool
    updated_at: datetime


class CommandSchemas(Shape):
    inputs: Json = Field(description="A JSON Schema.")
    output: Json = Field(description="A JSON Schema.")


class CommandQuery(Paging):
    name_contains: str = ""
    limit: int = Field(200, ge=1, le=1000)


class RawCommand(RootModel[Any]):
    """The checker reads the body itself, so that a wrong shape is one more entry in its report."""


class Inputs(Shape):
    inputs: Any = Field({}, json_schema_extra={"type": "object"})


class Draft(Inputs):
    command: Unread[CommandCreateRequest]


class LanguageQuery(Shape):
    language: Literal[*dict(settings.LANGUAGES)] = "en"  # type: ignore[valid-type]


class Line(Shape):
    depth: int
    text: str
    path: str
    kind: str
    writes: bool = False


class Description(Shape):
    inputs: list[str]
    steps: list[Line]
    output: list[str]
    callbacks: list[str]
    hosts: list[str] = Field(description="The hosts that its callbacks call. Empty unless the caller may edit it.")
    reveals: bool = Field(description="Its output or messages can show a runner something that they may not read.")
    revealed: list[str] = Field(description="Those tables and columns, as far as the caller manages them.")


class Change(Shape):
    op: Literal["added", "removed", "changed"]
    text: str
    before: str | None = None
