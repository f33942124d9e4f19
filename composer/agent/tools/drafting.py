"""Tools that change and check the draft. Each change answers with its validation."""

from copy import deepcopy
from typing import Annotated, Any, Literal

import jsonpatch
from jsonpointer import JsonPointerException
from pydantic import BeforeValidator, Field

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND, TOO_LARGE
from chatrooms.core.errors.composer import INVALID_ARGUMENTS, INVALID_PATCH, NO_DRAFT
from chatrooms.core.schemas import Shape
from chatrooms.tables.changes.drafts import proposed_snapshot
from commands.authoring import preview
from commands.authoring.catalog import find_command, get_editable_command
from commands.authoring.saving import validate_command
from commands.automation.webhooks.api_tools import outline_api_tools
from composer import limits
from composer.agent.results import sanitised
from composer.agent.tools.base import Context, NoArguments, tool
from composer.schemas import DryRun, Json
from composer.threads.checkpoints import Checkpoint, LoadedCommand
from composer.threads.dry_runs import try_example

# Some models send a nested object as JSON text.
Unquoted = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)


class WholeDraft(Shape):
    command: Annotated[Json, Unquoted] = Field(description="{name, description, visibility, agent_enabled, definition}")


@tool(changes_draft=True)
def write_draft(context: Context, arguments: WholeDraft) -> Json:
    """Replace the draft, and validate it. To rename a loaded command, include its command_id; without it, a new name
    makes a new command."""
    checkpoint = context.work.checkpoint
    draft = arguments.command
    names = (checkpoint.loaded.name, checkpoint.request.get("name")) if checkpoint.loaded else ()
    if "command_id" not in draft and checkpoint.command_id and draft.get("name") in names:
        draft = {**draft, "command_id": checkpoint.command_id}
    return _replace_draft(context, draft)


class DraftPatch(Shape):
    patch: Annotated[list[Json], Unquoted] = Field(max_length=limits.RESULT_COLLECTION_ITEMS)


@tool(changes_draft=True)
def edit_draft(context: Context, arguments: DraftPatch) -> Json:
    """Apply a JSON Patch (RFC 6902) to the draft, and validate it. Paths are like /definition/steps/0/where."""
    current = require_draft(context.work.checkpoint)
    draft = deepcopy(current)
    for index, operation in enumerate(arguments.patch):
        try:
            draft = jsonpatch.apply_patch(draft, [operation], in_place=True)
        except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, KeyError) as error:
            raise INVALID_PATCH(f"patch[{index}]: {str(error)[:200]}. Nothing changed.", draft=current) from None
        if operation["op"] == "copy":
            # Each copy can double the draft.
            checked_size(draft)
    if not isinstance(draft, dict):
        raise INVALID_PATCH("The draft must stay a JSON object. Nothing changed.")
    return _replace_draft(context, draft)


@tool()
def validate_draft(context: Context, arguments: NoArguments) -> Json:
    """Validate the draft again."""
    return revalidate(context)


class ExampleInputs(Shape):
    inputs: Annotated[Json, Unquoted]


@tool()
def preview_example(context: Context, arguments: ExampleInputs) -> Json:
    """Try the draft on example inputs; nothing is kept. The user sees the rows that would change. You see no record."""
    work, checkpoint = context.work, context.work.checkpoint
    require_draft(checkpoint)
    checked_size(arguments.inputs)
    try:
        example = preview.preview_example(
            context.access, checkpoint.request, arguments.inputs, proposed_tables=checkpoint.proposed_tables
        )
    except Refusal as refusal:
        if holds_report(refusal):
            raise refusal.kind("The draft is invalid. Mend the errors in its validation first.") from None
        raise
    checkpoint.example = json.loads(json.dumps(example))
    work.dry_run = try_example(context.access, checkpoint)
    if context.mode == "assistant":
        return checkpoint.example
    return {**checkpoint.example, "dry_run": work.dry_run and _without_values(work.dry_run)}


def _without_values(dry_run: DryRun) -> Json:
    """The dry run's status only.

    Its messages, counts and need for approval would all reveal something of the records.
    """
    if dry_run.error is None:
        return {"status": "succeeded"}
    return {"status": "failed", **{key: dry_run.error.get(key) for key in ("error", "step", "path")}}


class CommandReference(Shape):
    command_id: str = Field(description="Its id or name")


@tool(changes_draft=True)
def load_command(context: Context, arguments: CommandReference) -> Json:
    """Make a saved command the draft, so that saving replaces it."""
    try:
        command = get_editable_command(context.access, find_command(context.access, arguments.command_id).id)
    except Refusal:
        raise NOT_FOUND("There is no such command that the user can edit.") from None
    draft = json.loads(checked_size({**command.as_request(), "command_id": str(command.id)}))
    checkpoint = context.work.checkpoint
    checkpoint.loaded = LoadedCommand(id=str(command.id), name=command.name, revision=command.revision)
    checkpoint.example, checkpoint.proposed_tables = None, []
    return {"draft": draft, **_replace_draft(context, draft)}


class TableProposal(Shape):
    tables: Annotated[list[Json], Unquoted] = Field(max_length=20)


@tool(changes_draft=True)
def propose_tables(context: Context, arguments: TableProposal) -> Json:
    """Set the new tables that are created when the command is saved; [] withdraws them. A table is {name,
    description?, columns}. A column is {name, type, required?, unique?, default?}. type is an input's (not list),
    autonumber or computed, with options for select, table for link, scale for decimal, prefix for autonumber and
    expression for computed."""
    checked_size(arguments.tables)
    proposed_snapshot(context.access, arguments.tables)
    checkpoint = context.work.checkpoint
    checkpoint.proposed_tables, context.work.dry_run = arguments.tables, None
    validation = {"validation": revalidate(context)} if checkpoint.draft is not None else {}
    return {"proposed_tables": [table["name"] for table in arguments.tables], **validation}


class Wiring(Shape):
    tool_id: str
    on: Literal["succeeded", "failed", "approval_requested", "approved", "rejected"] = "succeeded"
    callback_name: str | None = None
    body: Annotated[Json | None, Unquoted] = None


@tool(changes_draft=True)
def wire_api_tool(context: Context, arguments: Wiring) -> Json:
    """Add to the draft a callback that sends one of the room's API tools, and its trigger. For room managers."""
    outline = next((each for each in outline_api_tools(context.access) if str(each.id) == arguments.tool_id), None)
    if outline is None or not outline.wireable:
        raise NOT_FOUND("There is no such API tool that can be wired.")
    draft = require_draft(context.work.checkpoint)
    definition = draft.get("definition")
    if not isinstance(definition, dict):
        raise NO_DRAFT("The draft has no definition yet.")
    name = arguments.callback_name or outline.name
    callback: Json = {"name": name, "api_tool_id": arguments.tool_id}
    if arguments.body is not None:
        callback["body"] = arguments.body
    trigger = {"on": arguments.on, "callback": name}
    wired = {
        "callbacks": [*(each for each in _objects(definition, "callbacks") if each.get("name") != name), callback],
        "triggers": [*(each for each in _objects(definition, "triggers") if each != trigger), trigger],
    }
    return {"wired": trigger, **_replace_draft(context, {**draft, "definition": {**definition, **wired}})}


def _objects(definition: Json, key: str) -> list[Json]:
    items = definition.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def holds_report(refusal: Refusal) -> bool:
    """Whether the draft was refused for what its validation says."""
    return "valid" in refusal.extra


def require_draft(checkpoint: Checkpoint) -> Json:
    if checkpoint.draft is None:
        raise NO_DRAFT("There is no draft yet. Call write_draft or load_command first.")
    return checkpoint.draft


def revalidate(context: Context) -> Json:
    checkpoint = context.work.checkpoint
    require_draft(checkpoint)
    # Clear the old report first, so that it is not taken for this draft's if validation raises.
    checkpoint.validation = None
    report = validate_command(
        context.access, checkpoint.request, command_id=checkpoint.command_id, proposed_tables=checkpoint.proposed_tables
    )
    validation: Json = sanitised(report.model_dump(mode="json"))
    checkpoint.validation = validation
    return validation


def _replace_draft(context: Context, draft: Json) -> Json:
    checkpoint = context.work.checkpoint
    draft = json.loads(checked_size(draft))
    if "run_if" in draft:
        raise INVALID_ARGUMENTS("Leave out run_if: the user sets who may run it on its page. Nothing changed.")
    if draft.get("command_id") is None:
        draft.pop("command_id", None)
    elif checkpoint.loaded is None or draft["command_id"] != checkpoint.loaded.id:
        raise INVALID_ARGUMENTS("command_id is not the loaded command's. Call load_command first. Nothing changed.")
    checkpoint.draft, context.work.dry_run = draft, None
    return {"saving_will": "replace" if checkpoint.command_id else "create", "validation": revalidate(context)}


def checked_size(value: Any) -> bytes:
    encoded = json.dumps(value)
    if len(encoded) > limits.DRAFT_BYTES:
        raise TOO_LARGE(f"The composer takes at most {limits.DRAFT_BYTES:,} bytes of JSON here. Nothing changed.")
    return encoded
