"""The main agent's own tools: its plan, delegation, and asking for the save."""

from typing import Annotated, Literal

from pydantic import Field

from chatrooms.core.errors import Refusal
from chatrooms.core.schemas import Shape
from composer import limits
from composer.agent.results import sanitised
from composer.agent.tools.base import Context, NoArguments, ToolCall, tool
from composer.agent.tools.drafting import Unquoted, holds_report, require_draft, revalidate
from composer.schemas import Json, Todo
from composer.threads.checkpoints import Checkpoint
from composer.threads.events import offer_card
from composer.threads.saving import prepare_save, save_refused


@tool(makes_card=True)
def save_command(context: Context, arguments: NoArguments) -> Json:
    """Show the draft to the user for approval. This ends your turn, so call it last."""
    checkpoint = context.work.checkpoint
    try:
        require_draft(checkpoint)
        pending = prepare_save(context.access, checkpoint, context.call_id)
    except Refusal as refusal:
        if holds_report(refusal):
            revalidate(context)
        return sanitised(save_refused(refusal))
    approval, shown = pending.approval, {}
    if context.mode == "assistant":
        shown = offer_card(checkpoint, action="save_command", title=approval.name, approval_id=approval.approval_id)
    checkpoint.pending, checkpoint.proposed_tables = pending, approval.proposed_tables
    return shown


class Plan(Shape):
    todos: Annotated[list[Todo], Unquoted] = Field(max_length=50)


@tool()
def write_todos(context: Context, arguments: Plan) -> Json:
    """Show the user your plan. Only for long jobs."""
    context.work.checkpoint.todos = arguments.todos
    return {"todos": len(arguments.todos)}


class Delegation(Shape):
    subagent_type: Literal["schema-analyst", "dsl-builder"]
    description: str = Field(min_length=1, max_length=limits.MESSAGE_CHARACTERS)


@tool(changes_draft=True)
def task(context: Context, arguments: Delegation) -> Json:
    """Delegate: schema-analyst searches the tables, dsl-builder repairs the draft. Neither sees this conversation."""
    # The agent's loop runs the subagent, so that no thread waits on a model.
    return arguments.model_dump()


def draft_summary(checkpoint: Checkpoint) -> Json:
    return {
        "draft": checkpoint.draft,
        "validation": checkpoint.validation,
        "proposed_tables": checkpoint.proposed_tables,
    }


def summary(call: ToolCall) -> str:
    """What a progress frame says of a call: no argument's value, except a delegation's."""
    text = ", ".join(call.arguments)
    if call.tool is task:
        text = f"{call.arguments.get('subagent_type', '')}: {call.arguments.get('description', '')}"
    return text[: limits.SUMMARY_CHARACTERS]
