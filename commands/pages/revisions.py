"""A command's earlier versions."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from commands.authoring.catalog import get_editable_command, list_revisions
from commands.authoring.descriptions import describe_changes, describe_command
from commands.schemas import RevisionOut


def revisions_from(access: RoomAccess, command_id: UUID, number: object) -> list[RevisionOut]:
    """That revision, and then those before it."""
    found = list_revisions(access, command_id)
    for position, revision in enumerate(found):
        if str(revision.revision) == str(number):
            return found[position:]
    raise NOT_FOUND(_("The command has no such revision."))


@room_page()
def revision_list(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command, found = get_editable_command(access, command_id), list_revisions(access, command_id)
    authors = User.objects.in_bulk({revision.author_id for revision in found})
    revisions = [(revision, authors.get(revision.author_id)) for revision in found]
    return render(request, "commands/revisions.html", {"command": command, "revisions": revisions})


@room_page()
def revision_changes(request: HttpRequest, access: RoomAccess, command_id: UUID, number: int) -> HttpResponse:
    command, language = get_editable_command(access, command_id), get_language()
    chosen, *before = (revision.as_request() for revision in revisions_from(access, command_id, number)[:2])
    context = {
        "command": command,
        "number": number,
        "words": describe_command(access, chosen, language, command_id=command_id),
        "changes": describe_changes(access, before[0], chosen, language) if before else None,
    }
    return render(request, "commands/revision.html", context)
