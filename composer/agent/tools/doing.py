"""Tools that offer a run. They check it against the schema alone: matching and the trial come after the model's say."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.composer import INVALID_ARGUMENTS
from chatrooms.core.schemas import Shape
from chatrooms.expressions import ProblemError, did_you_mean, parse
from chatrooms.expressions.syntax.nodes import ListOf, Literal
from chatrooms.expressions.syntax.printer import apply_edits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn
from commands.authoring.catalog import find_command, visible_commands
from commands.execution.loading import load_command
from commands.execution.matching import slots_in
from commands.execution.once import check_once
from commands.language.inputs.values import InputReader
from commands.language.steps.blocks import BLOCK_KEYS
from commands.permissions import require_runner
from composer.agent.tools.base import Context, tool
from composer.agent.tools.drafting import Unquoted, checked_size
from composer.schemas import Json
from composer.threads.events import offer_card
from composer.workflows.catalog import DEFAULT_WORKFLOW, find_workflow

_NAMES_IN_HINT = 1000
_LABEL_CHARACTERS = 60


class CommandCall(Shape):
    command: str = Field(description="Its name")
    inputs: Annotated[Json, Unquoted] = {}


@tool(makes_card=True)
def run_command(context: Context, arguments: CommandCall) -> Json:
    """Show a saved command's form, filled in, for the user to run."""
    access = context.access
    checked_size(arguments.inputs)
    try:
        runnable = load_command(access, find_command(access, arguments.command).id)
    except Refusal:
        names = visible_commands(access).values_list("name", flat=True)[:_NAMES_IN_HINT]
        raise NOT_FOUND("The user can run no such command.", hint=did_you_mean(arguments.command, names)) from None
    require_runner(access, runnable.snapshot, runnable.command)
    fields, reader = runnable.compilation.inputs, InputReader()
    for slot in list(slots_in(fields, arguments.inputs)):
        # The model knows no ids, so a number is the one by which people know the record.
        slot.fill(slot.text)
    unmatched = deepcopy(arguments.inputs)
    for slot in list(slots_in(fields, unmatched)):
        slot.fill(1 if slot.field.kind.holds_link else str(UUID(int=0)))
    reader.read_object(fields, unmatched)
    # What is missing is left for the user to fill in.
    reader.faults = [fault for fault in reader.faults if fault.error != "missing_input"]
    if reader.faults:
        raise reader.refusal(fields)
    command, request = runnable.command, {"inputs": arguments.inputs}
    return offer_card(
        context.work.checkpoint, action="run_command", title=command.name, command_id=str(command.id), request=request
    )


class Steps(Shape):
    steps: Annotated[list[Json], Unquoted]
    title: str = Field("", max_length=200)


@tool(makes_card=True)
def run_once(context: Context, arguments: Steps) -> Json:
    """Show what these steps would change, for the user to run once. Nothing is saved."""
    checked_size(arguments.steps)
    reader = Reader(context.access)
    lifter = _Lifter(reader)
    steps = lifter.block(arguments.steps)
    compilation = check_once(reader, {"inputs": [*lifter.inputs.values()], "steps": steps})
    if not compilation.body.writes:
        raise INVALID_ARGUMENTS("These steps change nothing. To show records, use ask.")
    title = arguments.title or ", ".join(sorted(reader.snapshot.table(each).name for each in compilation.body.writes))
    inputs = {spec["name"]: text for (_target, text), spec in lifter.inputs.items()}
    request = {"definition": compilation.stored, "inputs": inputs}
    return offer_card(context.work.checkpoint, action="run_once", title=title[:200], request=request)


class _Lifter:
    """Turns each text that stands where a record or a person should into an input, which the card then matches."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.inputs: dict[tuple[str | None, str], Json] = {}
        """By the table's id, or None for a person, and the text."""

    def block(self, steps: list[Any]) -> list[Any]:
        return [self._step(dict(step)) if isinstance(step, dict) else step for step in steps]

    def _step(self, step: Json) -> Json:
        step |= {key: self.block(step[key]) for key in BLOCK_KEYS if isinstance(step.get(key), list)}
        with suppress(ProblemError):
            table = self.reader.visible(self.reader.snapshot.table(str(step.get("table"))))
            if "row" in step:
                step["row"] = self._lifted(step["row"], table.id)
            if isinstance(values := step.get("values"), dict):
                step["values"] = {name: self._value(table.column(name), source) for name, source in values.items()}
        return step

    def _value(self, column: SnapshotColumn, source: Any) -> Any:
        return self._lifted(source, column.link_table_id, column.name) if column.kind.shown_by_name else source

    def _lifted(self, source: Any, table_id: str | None, label: str = "") -> Any:
        edits = []
        for literal in _texts(source):
            target = {"type": "link", "table": table_id} if table_id else {"type": "user"}
            spec = {
                "name": f"match{len(self.inputs) + 1}",
                "label": label or f"“{str(literal.value)[:_LABEL_CHARACTERS]}”",
                **target,
            }
            name = self.inputs.setdefault((table_id, str(literal.value)), spec)["name"]
            edits.append((literal.start, literal.end, f"$input.{name}"))
        return apply_edits(source, edits) if edits else source


def _texts(source: Any) -> Iterator[Literal]:
    node = parse(source) if isinstance(source, str) else None
    for each in node.items if isinstance(node, ListOf) else [node]:
        if isinstance(each, Literal) and isinstance(each.value, str) and each.value.strip():
            yield each


class Undoing(Shape):
    card: int | None = Field(None, description="Its number. Default: the last one approved")


@tool(makes_card=True)
def undo(context: Context, arguments: Undoing) -> Json:
    """Offer to undo the run or plan of a card that was approved in this conversation."""
    checkpoint = context.work.checkpoint
    done = [card for card in checkpoint.cards if card.state == "applied" and arguments.card in (None, card.number)]
    if not done:
        raise NOT_FOUND("No such card has been approved here. Other runs are undone from the Runs page.")
    card = done[-1]
    if card.run_id:
        return offer_card(checkpoint, action="undo_run", title=card.title, request={"run_id": card.run_id})
    if card.action == "apply_plan":
        return offer_card(checkpoint, action="undo_plan", title=card.title, request={"plan_id": card.plan_id})
    raise INVALID_ARGUMENTS("That card made no run or plan to undo. A plan can remove a command that was saved.")


class WorkflowStart(Shape):
    workflow: str | None = Field(None, description="A saved one's name. Without it, one is drafted from the prompt")
    prompt: str = Field(min_length=1, max_length=20_000, description="Its input")


@tool(makes_card=True)
def start_workflow(context: Context, arguments: WorkflowStart) -> Json:
    """Offer to start a workflow."""
    workflow = find_workflow(arguments.workflow or DEFAULT_WORKFLOW, context.access)
    request = {"workflow": workflow.name, "prompt": arguments.prompt}
    return offer_card(context.work.checkpoint, action="start_workflow", title=workflow.name, request=request)
