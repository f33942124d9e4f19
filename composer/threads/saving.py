"""Saving a draft: its gates before the card is shown, and the save itself once it is approved."""

import uuid

from django.utils.translation import get_language

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import STALE_VERSION
from chatrooms.core.errors.composer import ATTACHMENT_COPIES_REST_ONLY
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.wording import lasting as _
from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schemas import TableSpec
from commands.authoring import saving
from commands.authoring.catalog import get_editable_command
from commands.authoring.checking import Checked
from commands.authoring.descriptions import describe_changes, describe_checked
from composer.schemas import Json, PendingApproval, Saved
from composer.threads.checkpoints import Checkpoint, PendingSave

EXAMPLE_NAME = "範例"


def prepare_save(access: RoomAccess, checkpoint: Checkpoint, call_id: str) -> PendingSave:
    """Refuse now whatever the save would refuse, so that nobody is asked to approve it."""
    _refuse_attachment_copies(access, checkpoint)
    command_id = checkpoint.command_id
    checked = saving.check_save(
        access,
        checkpoint.request,
        command_id=command_id,
        expected_revision=_loaded_revision(checkpoint),
        proposed_tables=checkpoint.proposed_tables,
    )
    request, read, report = _with_example(checkpoint, checked), checked.request, checked.report
    existing = {table.id for table in room_snapshot(access).tables}
    words = describe_checked(access, checked, get_language(), command_id)
    approval = PendingApproval(
        approval_id=uuid.uuid4().hex,
        name=read.name,
        description=read.description or "",
        visibility=read.visibility,
        agent_enabled=read.agent_enabled,
        table_ids=[table_id for table_id in report.table_ids if table_id in existing],
        agent_tool_name=saving.proposed_tool_name(access, read.name, command_id) if read.agent_enabled else None,
        command_id=command_id,
        **words.model_dump(include={"inputs", "steps", "output", "callbacks"}),
        callback_hosts=words.hosts,
        revealed=words.revealed if read.visibility == "chatroom" else [],
        run_if=get_editable_command(access, command_id).run_if if command_id else None,
        changes=_changes(access, checkpoint, request),
        proposed_tables=checkpoint.proposed_tables,
    )
    advisories = [advisory.model_dump() for advisory in report.advisories]
    return PendingSave(call_id=call_id, request=request, approval=approval, advisories=advisories)


def save_approved(access: RoomAccess, checkpoint: Checkpoint) -> Saved:
    """Call it in a transaction: the proposed tables and the command are made together or not at all."""
    assert checkpoint.pending
    request, approval = checkpoint.pending.request, checkpoint.pending.approval
    _refuse_attachment_copies(access, checkpoint)
    shown = set(approval.table_ids)
    if approval.proposed_tables:
        created = create_tables(access, [parse(TableSpec, spec) for spec in approval.proposed_tables])
        shown.update(str(table.id) for table in created)
        access = refreshed(access)
    if approval.command_id:
        revision = _loaded_revision(checkpoint)
        command = saving.replace_command(access, approval.command_id, request, expected_revision=revision)
    else:
        command = saving.create_command(access, request)
    if not shown.issuperset(command.table_ids):
        raise STALE_VERSION(_("The draft now reaches other tables than its card showed."))
    return Saved(command_id=str(command.id), **command.model_dump(include=set(Saved.model_fields)))


def save_refused(refusal: Refusal) -> Json:
    return {"saved": False, "errors": [{"status": refusal.status, "detail": refusal.detail}]}


def _loaded_revision(checkpoint: Checkpoint) -> int | None:
    return checkpoint.loaded.revision if checkpoint.loaded and checkpoint.command_id else None


def _refuse_attachment_copies(access: RoomAccess, checkpoint: Checkpoint) -> None:
    definitions = [checkpoint.request.get("definition")]
    if checkpoint.command_id:
        definitions.append(get_editable_command(access, checkpoint.command_id).definition)
    if any(isinstance(definition, dict) and definition.get("attachment_copies") for definition in definitions):
        raise ATTACHMENT_COPIES_REST_ONLY(
            "The approval card does not show attachment_copies grants, so a command that has them "
            "is created and edited through the Commands REST API.",
            path="definition.attachment_copies",
        )


def _with_example(checkpoint: Checkpoint, checked: Checked) -> Json:
    """The draft, with the previewed inputs as its example if it has none and they still fit."""
    request, inputs = checkpoint.request, checkpoint.example_for(checked.compilation.inputs)
    if inputs is None or request["definition"].get("examples"):
        return request
    return {**request, "definition": {**request["definition"], "examples": [{"name": EXAMPLE_NAME, "inputs": inputs}]}}


def _changes(access: RoomAccess, checkpoint: Checkpoint, request: Json) -> list[Json]:
    if not checkpoint.command_id:
        return []
    before = get_editable_command(access, checkpoint.command_id).as_request()
    changes = describe_changes(access, before, request, get_language(), proposed_tables=checkpoint.proposed_tables)
    return [change.model_dump() for change in changes]
