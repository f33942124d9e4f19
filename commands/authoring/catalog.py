"""Reading a room's commands."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, accessible_rooms, room_access
from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.paging import page_of
from chatrooms.expressions import display
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from commands.language.words.names import Namer
from commands.models import Command, CommandRevision, current_revisions
from commands.permissions import as_id, barred_among, barred_ids, can_edit, not_found, seen_by
from commands.schemas import CommandOut, RevisionOut


def visible_commands(access: RoomAccess, *, or_editable: bool = False) -> QuerySet[Command]:
    """Those that the caller may run. `or_editable` adds those whose `run_if` they fail but may change."""
    barred = barred_ids(access, room_snapshot(access), unless_editable=or_editable)
    return Command.objects.filter(seen_by(access), chatroom_id=access.room_id, deleted_at=None).exclude(id__in=barred)


def visible_names(access: RoomAccess) -> list[tuple[UUID, str]]:
    return list(visible_commands(access).values_list("id", "name"))


def runnable_ids(user: User, command_ids: Collection[UUID]) -> set[UUID]:
    """Those of these, in any room, that an API key of this user could run."""
    offered = Command.objects.filter(id__in=command_ids, agent_enabled=True)
    rooms = accessible_rooms(user).filter(id__in=offered.values("chatroom")).values_list("id", flat=True)
    found = (visible_commands(room_access(user.id, room_id)).filter(id__in=offered) for room_id in rooms)
    return {command.id for commands in found for command in commands}


def barred_editable_commands(access: RoomAccess) -> QuerySet[Command]:
    barred = barred_ids(access, room_snapshot(access))
    return visible_commands(access, or_editable=True).filter(id__in=barred).order_by("name")


def list_commands(
    access: RoomAccess,
    *,
    name_contains: str = "",
    agent_enabled: bool = False,
    limit: int = 200,
    cursor: str | None = None,
) -> Listing[CommandOut]:
    """By name. With `agent_enabled`, only those that are."""
    found = _visible_revisions(access).filter(name__folded__contains=name_contains)
    found = found.filter(agent_enabled=True) if agent_enabled else found
    page: Listing[Any] = page_of(found, Paging(limit=limit, cursor=cursor), lambda revision: revision, order="name")
    snapshot = room_snapshot(access)
    namer = namer_for(snapshot, (callee for revision in page.items for callee in revision.command.callee_ids))
    items = [_shown(access, snapshot, namer, each, can_run=True) for each in page.items]
    return Listing(items=items, next_cursor=page.next_cursor)


def current_revision(access: RoomAccess, command_id: UUID | str) -> CommandRevision:
    """Of a command that the caller may run or edit."""
    revision = _one(_seen_revisions(access).filter(command_id=as_id(command_id)))
    snapshot, command = room_snapshot(access), revision.command
    if command.run_if and not can_edit(access, snapshot, command) and barred_among(access, snapshot, [command]):
        raise not_found()
    return revision


def get_command(access: RoomAccess, command_id: UUID | str) -> CommandOut:
    return show_command(access, room_snapshot(access), current_revision(access, command_id))


def get_editable_command(access: RoomAccess, command_id: UUID | str) -> CommandOut:
    """One that the caller may not replace is not found."""
    command = get_command(access, command_id)
    if not command.can_edit:
        raise not_found()
    return command


def find_command(access: RoomAccess, reference: UUID | str) -> CommandOut:
    """By id or name; failing those, by `agent_tool_name`."""
    visible = _visible_revisions(access)
    named = visible.filter(Q(command_id=as_id(reference)) | Q(name=str(reference))).first()
    revision = named or _one(visible.filter(command__agent_tool_name=str(reference)))
    return show_command(access, room_snapshot(access), revision)


def list_revisions(access: RoomAccess, command_id: UUID | str) -> list[RevisionOut]:
    """Newest first. What was private when it was saved is shown only to whoever saved it."""
    command = current_revision(access, command_id).command
    namer = Namer(room_snapshot(access), _names(visible_commands(access, or_editable=True)))
    return [
        RevisionOut(**_saved(namer, revision), author_id=revision.author_id, created_at=revision.created_at)
        for revision in command.revisions.filter(seen_by(access)).order_by("-number")
    ]


def show_command(access: RoomAccess, snapshot: Snapshot, revision: CommandRevision) -> CommandOut:
    can_run = not barred_among(access, snapshot, [revision.command])
    return _shown(access, snapshot, namer_for(snapshot, revision.command.callee_ids), revision, can_run=can_run)


def namer_for(snapshot: Snapshot, command_ids: Iterable[UUID | str]) -> Namer:
    ids = set(command_ids)
    return Namer(snapshot, _names(Command.objects.filter(id__in=ids)) if ids else {})


def _names(commands: QuerySet[Command]) -> Mapping[str, str]:
    return {str(command_id): name for command_id, name in commands.values_list("id", "name")}


def _seen_revisions(access: RoomAccess) -> QuerySet[CommandRevision]:
    return current_revisions().filter(seen_by(access, "command__"), command__chatroom_id=access.room_id)


def _visible_revisions(access: RoomAccess) -> QuerySet[CommandRevision]:
    return _seen_revisions(access).exclude(command_id__in=barred_ids(access, room_snapshot(access)))


def _one(revisions: QuerySet[CommandRevision]) -> CommandRevision:
    revision = revisions.first()
    if revision is None:
        raise not_found()
    return revision


def _saved(namer: Namer, revision: CommandRevision) -> dict[str, Any]:
    kept = {key: getattr(revision, key) for key in ("name", "description", "visibility", "agent_enabled")}
    return kept | {"revision": revision.number, "definition": namer.definition(revision.definition)}


def _shown(
    access: RoomAccess, snapshot: Snapshot, namer: Namer, revision: CommandRevision, *, can_run: bool
) -> CommandOut:
    command = revision.command
    return CommandOut(
        **_saved(namer, revision),
        id=command.id,
        author_id=command.author_id,
        table_ids=[str(table_id) for table_id in command.table_ids],
        agent_tool_name=command.agent_tool_name if command.agent_enabled else None,
        execute_path=f"/private/module/custom_tables/chatroom/{command.chatroom_id}/commands/{command.id}/execute",
        read_only=command.read_only,
        run_if=display(command.run_if, snapshot) or None,
        can_run=can_run,
        can_edit=can_edit(access, snapshot, command),
        updated_at=command.updated_at,
    )
