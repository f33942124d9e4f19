"""Describes commands as tools, and words their refusals for a model."""

from collections.abc import Sequence
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape
from chatrooms.tables.reads.reader import Reader
from commands.execution.keys import key_column_of
from commands.execution.links import map_links
from commands.execution.loading import Runnable, load_agent_tools
from commands.language.input_fields import InputField
from commands.language.inputs.schemas import JsonSchema, object_schema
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
    offered = [each for each in load_agent_tools(access) if each.command.read_only or not access.read_only]
    if not offered:
        return []
    reader = Reader(access, offered[0].snapshot)
    return [_tool(reader, each) for each in offered]


def _tool(reader: Reader, runnable: Runnable) -> AgentToolOut:
    command = runnable.command
    return AgentToolOut(
        name=command.agent_tool_name,
        title=command.name,
        description=command.description or command.name,
        read_only=command.read_only,
        input_schema=tool_schema(_inputs_schema(reader, runnable)),
        output_schema=runnable.output_schema,
    )


def _inputs_schema(reader: Reader, runnable: Runnable) -> JsonSchema:
    """A link is an object with an id or a key, because model servers refuse a choice between two types."""
    fields = runnable.compilation.inputs
    list_names = {each.of.location: each.name for each in _within(fields) if each.of}

    def with_keys(input: InputField, schema: JsonSchema) -> JsonSchema:
        if not input.kind.holds_link:
            return schema
        table = reader.snapshot.table(input.table_id or "")
        ways: JsonSchema = {"id": {"type": "integer"}}
        if column := key_column_of(reader, input, input.name or list_names[input.location]):
            ways["key"] = {"type": "string", "description": f"Its {column.name}. Give this or id, not both."}
        described = f"{input.description or ''} A record of {table.name}.".strip()
        kept = {key: schema[key] for key in ("title", "default") if key in schema}
        return kept | {"type": "object", "properties": ways, "description": described}

    written = runnable.inputs_schema.get("examples", ())
    examples = [map_links(fields, each, lambda _link, value, _at: {"id": value}) for each in written]
    return object_schema(fields, reader.snapshot, with_keys) | ({"examples": examples} if examples else {})


def _within(fields: Sequence[InputField]) -> list[InputField]:
    return [each for field in fields for each in (field, *_within(field.fields))]


def explain_refusal(refusal: Refusal, may_write: bool) -> dict[str, Any]:
    unknown = may_write and refusal.status >= 500 and refusal.code != "busy"
    advice = OUTCOME_UNKNOWN if unknown else f"Nothing was changed. {ADVICE.get(refusal.code, USUAL_ADVICE)}"
    return {"error": refusal.code, "message": refusal.message, **refusal.extra, "advice": advice}
