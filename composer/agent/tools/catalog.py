"""Tools that list the room's commands and API tools."""

from chatrooms.core.schemas import Shape
from commands.authoring.catalog import visible_commands
from commands.automation.webhooks.api_tools import outline_api_tools
from composer.agent.offerings import command_line
from composer.agent.tools.base import UNTRUSTED, Context, NoArguments, tool
from composer.schemas import Json

COMMANDS_READ = 200
COMMANDS_WITH_INPUTS = 20
DESCRIPTION_CHARACTERS = 150


class CommandSearch(Shape):
    name_contains: str | None = None


@tool()
def list_commands(context: Context, arguments: CommandSearch) -> Json:
    """List the saved commands that the user can see."""
    commands = visible_commands(context.access).filter(name__folded__contains=arguments.name_contains or "")
    listed: list[Json] = [
        {
            "id": str(command.id),
            "name": command.name,
            "description": command.description[:DESCRIPTION_CHARACTERS],
            "visibility": command.visibility,
            "agent_enabled": command.agent_enabled,
        }
        for command in commands.order_by("name")[:COMMANDS_READ]
    ]
    for each in listed[:COMMANDS_WITH_INPUTS] if context.mode == "assistant" else ():
        each["signature"] = command_line(context.access, each["id"])
    return {**UNTRUSTED, "commands": listed}


@tool()
def list_api_tools(context: Context, arguments: NoArguments) -> Json:
    """List the room's saved HTTP requests, for wire_api_tool. For room managers."""
    outlines = outline_api_tools(context.access)
    return {**UNTRUSTED, "api_tools": [outline.model_dump(mode="json") for outline in outlines]}
