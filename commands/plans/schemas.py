"""What a plan changes, what is wrong with it, and the bodies of its routes."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, WithJsonSchema

from chatrooms.core.schemas import Shape
from chatrooms.tables.writes.schemas import RunResult
from commands.language.problems import Problem

Object = dict[str, Any]
Level = Literal["none", "some", "all"]
Risk = Literal[
    "removes",
    "rewrites_records",
    "converts",
    "opens_access",
    "reveals",
    "changes_approval",
    "calls_hosts",
    "sends_mail",
    "closes_access",
    "runs_unattended",
]
"""The gravest comes first."""


class AccessChange(Shape):
    """What some people may do, before and after. `some` is on the records or cells that a rule lets through."""

    right: Literal["read", "write", "run", "belong"]
    column: str | None = Field(None, description="Set when it is about this column alone.")
    old: Level
    new: Level
    people: list[str] = Field(description="The names of the first 20.")
    count: int


class Written(Shape):
    table: str
    inserted: int = 0
    updated: int = 0
    deleted: int = 0


class Facts(Shape):
    """What matters to a change and cannot be read from its old and new values."""

    hidden: int | None = Field(None, description="How many records or values a removal hides.")
    converted: int | None = Field(None, description="How many values get another type or option.")
    access: list[AccessChange] = []
    runs_as: str | None = Field(None, description="Whom a schedule or trigger acts as.")
    ran_as: str | None = Field(None, description="Whom it acted as before.")
    hosts: list[str] = Field([], description="The hosts that it calls.")
    old_hosts: list[str] = []
    sends_mail: bool = Field(False, description="Whether a trigger or a command sends email.")
    revealed: list[str] = Field([], description="What a command can show a runner who may not read it.")
    written: list[Written] = Field([], description="What starting records or `run` do to each table.")
    lasting: list[Literal["messages", "later_runs"]] = Field(
        [], description="What an undo leaves: messages that the writes send, or what a schedule or trigger does."
    )


class Change(Shape):
    kind: str = Field(examples=["table", "column", "access", "command", "records", "run"])
    name: str = Field(description="Such as `Orders`, `Orders.Status` or `Orders: Tell the buyer`.")
    action: Literal["add", "update", "remove"]
    table: str | None = Field(None, description="The table that it belongs to.")
    was: str | None = Field(None, description="Its own name before a rename.")
    fields: list[str] = Field([], description="The keys that an update changes. `secrets` stands for any secret.")
    old: Object | None = Field(None, description="As a plan writes it, with other things under their new names.")
    new: Object | None = None
    risks: list[Risk] = []
    facts: Facts = Facts()
    text: str = Field("", description="The change in plain words.")
    details: list[str] = Field([], description="More plain words.")

    # The ids of new things differ between a preview and the real thing, so these are stored but never sent.
    thing_id: str = Field("", exclude=True)
    table_id: str = Field("", exclude=True)
    words: Object = Field({}, exclude=True, description="What the wording keeps for later readers.")

    def stored(self) -> Object:
        return self.model_dump() | {"thing_id": self.thing_id, "table_id": self.table_id, "words": self.words}


class PlanProblem(Problem):
    name: str = Field("", description="The thing that it is about.")
    rows: list[Object] = Field([], description="The records in the way.", exclude_if=lambda rows: not rows)
    dependents: list[Object] = Field([], description="What it would break.", exclude_if=lambda users: not users)


Plan = Annotated[Any, WithJsonSchema({"type": "object", "description": "A partial room file."})]
"""The engine reads a plan itself, so that a wrong shape is one more problem in its report."""


class Trial(Shape):
    command: str = Field(description="Its name once the plan is applied.")
    inputs: Object = {}


class _PlanRequest(Shape):
    plan: Plan
    check_examples: bool = Field(False, description="Refuse the plan if a command's example would no longer run.")


class PreviewRequest(_PlanRequest):
    trial: Trial | None = Field(None, description="Also dry-run a command in the room as the plan would leave it.")


class ApplyRequest(_PlanRequest):
    fingerprint: str | None = Field(None, description="From a preview. The plan is refused if it would now differ.")


class Preview(Shape):
    changes: list[Change]
    fingerprint: str
    trial: RunResult | None = Field(None, exclude_if=lambda trial: trial is None)


class Applied(Shape):
    id: UUID
    changes: list[Change]


class LeftOut(Shape):
    """Something that a room file lacks, because what it uses was deleted or is private."""

    kind: Literal["view", "tile", "filter"]
    name: str
    dashboard: str = Field("", description="Of a tile or filter.")
    key: str = Field("", description="Of the view or dashboard.")
