"""The commands and connectors that a run reaches in its room, as the person who started it."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from commands.authoring import catalog
from commands.automation.webhooks.connectors import list_connectors
from commands.execution import inputs as forms
from commands.schemas import CommandOut
from composer.workflows.engine.execution import Execution
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Workflow
from composer.workflows.language.mistakes import Commands, Signature, commands_named
from composer.workflows.language.problems import quoted
from composer.workflows.language.values import write_json
from composer.workflows.storage.commits import storable

# Providers refuse a request with many more tools than this.
MOST_OFFERED = 100


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    schema: dict[str, Any]
    command_id: str
    writes: bool

    @classmethod
    def of(cls, access: RoomAccess, command: CommandOut) -> "Tool":
        return cls(
            str(command.agent_tool_name),
            command.name,
            command.description or command.name,
            forms.inputs_schema(access, command.id),
            str(command.id),
            not command.read_only,
        )


def offered_commands(access: RoomAccess) -> list[Tool]:
    commands = catalog.list_commands(access, agent_enabled=True, limit=MOST_OFFERED).items
    return [Tool.of(access, command) for command in commands]


def find_tool(access: RoomAccess, name: str) -> Tool:
    command = catalog.find_command(access, storable(name))
    if not command.agent_enabled:
        raise StepFailed(
            _("The command {name} is not open to workflows: it is not agent_enabled").format(name=quoted(command.name))
        )
    return Tool.of(access, command)


def commands_for(access: RoomAccess, workflow: Workflow) -> Commands:
    """Every way in which a step can name a command, with the signatures of those that this workflow names."""
    commands, named = catalog.visible_commands(access).filter(agent_enabled=True), commands_named(workflow)
    return {
        str(name): signature_of(access, command_id) if str(name) in named else Signature()
        for command_id, *names in commands.values_list("id", "name", "agent_tool_name")
        for name in (*names, command_id)
    }


def signature_of(access: RoomAccess, command_id: UUID) -> Signature:
    inputs, output = forms.inputs_schema(access, command_id), forms.output_schema(access, command_id)
    return Signature(list(inputs["properties"]), list(output["properties"]))


def describe_room(execution: Execution) -> str:
    """What a planner needs to know to write `command` and `connector_call` steps."""
    access = execution.access()
    commands = [
        f"- {write_json(tool.title)}: {tool.description}\n  inputs: {write_json(tool.schema)}"
        f"\n  output: {write_json(forms.output_schema(access, tool.command_id)['properties'])}"
        for tool in execution.from_room(offered_commands)
    ]
    connectors = [f"- {write_json(tool.name)} ({tool.method}): {tool.description}" for tool in list_connectors(access)]
    return "\n".join(
        ["This room's commands:", *(commands or ["none"]), "This room's connectors:", *(connectors or ["none"])]
    )
