"""The commands and connectors that a run reaches in its chatroom, as the person who started it."""

from dataclasses import dataclass
from typing import Any

from chatrooms.core.access import RoomAccess
from commands import catalog, forms
from commands.automation.connectors import list_connectors
from composer.workflows.engine.execution import Execution
from composer.workflows.failures import StepFailed
from composer.workflows.language.values import as_number, read_json, write_json

# Providers refuse a request with many more tools than this.
MOST_OFFERED = 100


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    schema: dict[str, Any]
    command_id: str


def offered_commands(access: RoomAccess) -> list[Tool]:
    return [
        Tool(
            str(command.agent_tool_name),
            command.name,
            command.description or command.name,
            forms.inputs_schema(access, command.id),
            str(command.id),
        )
        for command in catalog.list_commands(access, agent_enabled=True, limit=MOST_OFFERED).items
    ]


def command_names(execution: Execution) -> list[str]:
    """Every way in which a step can name a command."""
    commands = catalog.visible_commands(execution.access()).filter(agent_enabled=True)
    return [str(name) for names in commands.values_list("name", "agent_tool_name", "id") for name in names]


def describe_room(execution: Execution) -> str:
    """What a planner needs to know to write `command` and `connector_call` steps."""
    access = execution.access()
    commands = [
        f"- {write_json(tool.title)}: {tool.description}\n  inputs: {write_json(tool.schema)}"
        f"\n  output: {write_json(forms.output_schema(access, tool.command_id)['properties'])}"
        for tool in offered_commands(access)
    ]
    connectors = [f"- {write_json(tool.name)} ({tool.method}): {tool.description}" for tool in list_connectors(access)]
    return "\n".join(
        ["This chatroom's commands:", *(commands or ["none"]), "This chatroom's connectors:", *(connectors or ["none"])]
    )


def typed(value: Any, schema: dict[str, Any]) -> Any:
    """Workflow values are text, so read each as the type that the command asks for. The command checks the result."""
    options = [schema, *schema.get("anyOf", [])]
    kinds = {kind for option in options for kind in as_list(option.get("type", []))}
    shape = {key: item for option in options for key, item in option.items()}
    if isinstance(value, str) and "string" not in kinds:
        value = from_text(value, kinds)
    if isinstance(value, list):
        return [typed(item, shape.get("items", {})) for item in value]
    if isinstance(value, dict):
        return {key: typed(item, shape.get("properties", {}).get(key, {})) for key, item in value.items()}
    return value


def as_list(kinds: str | list[str]) -> list[str]:
    return [kinds] if isinstance(kinds, str) else kinds


def from_text(text: str, kinds: set[str]) -> Any:
    if not text.strip():
        return None
    if "boolean" in kinds:
        return {"true": True, "false": False}.get(text.strip().lower(), text)
    if kinds & {"integer", "number"} and (number := as_number(text)) is not None:
        return int(number) if number == int(number) else number
    try:
        return read_json(text) if kinds & {"array", "object"} else text
    except StepFailed:
        return text
