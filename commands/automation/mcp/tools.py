"""Describes commands as tools, and words their refusals for a model."""

from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape
from commands.execution.loading import Runnable, load_agent_tools
from commands.language.inputs.tool_schemas import tool_schema

ADVICE = {
    "invalid_inputs": "Correct the inputs that the message names, then call the tool again.",
    "row_not_found": "An input names a record that does not exist. Check it with the user.",
    "ambiguous_row": "An input matches several records. Ask the user which one they mean.",
    "assertion_failed": "A business rule refused this. Tell the user; the same inputs will be refused again.",
    "constraint_violation": "This would break a rule of the table. Change the inputs or tell the user.",
    "invalid_query": "Correct what `errors` names, then call the tool again. explain-queries has the reference.",
    "query_failed": "Narrow the query, or correct what the message names.",
    "invalid_request": "Correct the arguments that the message names, then call the tool again.",
    "limit_exceeded": "Split the work into smaller calls.",
    "forbidden": "This credential may not do that. Tell the user rather than trying again.",
    "not_found": "Check the name. The tools or the tables may have changed.",
    "busy": "Wait a few seconds, then make the same call again.",
}
USUAL_ADVICE = "Tell the user what the message says."
OUTCOME_UNKNOWN = "The command may or may not have run. Check before calling it again."


class AgentToolOut(Shape):
    name: str
    title: str
    description: str
    read_only: bool
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]


def list_agent_tools(access: RoomAccess) -> list[AgentToolOut]:
    """A read-only key is offered only the commands that write nothing."""
    return [_tool(each) for each in load_agent_tools(access) if each.command.read_only or not access.read_only]


def _tool(runnable: Runnable) -> AgentToolOut:
    command = runnable.command
    return AgentToolOut(
        name=command.agent_tool_name,
        title=command.name,
        description=command.description or command.name,
        read_only=command.read_only,
        input_schema=tool_schema(runnable.inputs_schema),
        output_schema=runnable.output_schema,
    )


def explain_refusal(refusal: Refusal, may_write: bool) -> dict[str, Any]:
    unknown = may_write and refusal.status >= 500 and refusal.code != "busy"
    advice = OUTCOME_UNKNOWN if unknown else f"Nothing was changed. {ADVICE.get(refusal.code, USUAL_ADVICE)}"
    return {"error": refusal.code, "message": refusal.message, **refusal.extra, "advice": advice}
