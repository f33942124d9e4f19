"""What the assistant's transcript holds besides text. No item holds a record's value: each is shown by reading anew."""

import uuid
from typing import Annotated, Literal

from pydantic import Field

from chatrooms.core.schemas import Shape
from composer.schemas import CardAction, CardKind, CardState, Json

_KINDS: dict[CardAction, CardKind] = {
    "save_command": "command",
    "run_command": "run",
    "run_once": "run",
    "undo_run": "run",
    "apply_plan": "plan",
    "undo_plan": "plan",
    "start_workflow": "workflow",
}


def new_id() -> str:
    return uuid.uuid4().hex


class Answer(Shape):
    type: Literal["answer"] = "answer"
    id: str = Field(default_factory=new_id)
    title: str = ""
    chart: str = "auto"
    query: Json
    """By ids. With `view_id` it has no `from`, and reads that view's rows; if it is empty, it is the view itself."""
    view_id: str | None = None


class Card(Shape):
    type: Literal["card"] = "card"
    number: int
    """Its place among the thread's cards, from 1."""
    approval_id: str = Field(default_factory=new_id)
    """Changes when an approval has to be asked for again."""
    action: CardAction
    state: CardState = "waiting"
    title: str
    request: Json = {}
    """What the model asked for. It is dropped once the card is decided."""
    command_id: str | None = None
    run_id: str | None = None
    plan_id: str | None = None
    workflow_run_id: str | None = None

    @property
    def kind(self) -> CardKind:
        return _KINDS[self.action]


class Imported(Shape):
    """A spreadsheet that was dropped into the conversation."""

    type: Literal["imported"] = "imported"
    table_id: str
    run_id: str | None = None


class Failure(Shape):
    """A turn that ended without a result."""

    type: Literal["failure"] = "failure"
    outcome: str
    """`failed`, `turn_lost`, `turn_cancelled` or `internal_error`."""
    code: str = ""
    """Set when the model failed in a way that the user can act on."""
    of_decision: bool = False
    """Whether the turn answered a card, and had no message."""


Item = Annotated[Answer | Card | Imported | Failure, Field(discriminator="type")]
