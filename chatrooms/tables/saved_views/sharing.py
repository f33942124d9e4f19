"""Saving what views and dashboards have in common: a name, and who sees them."""

from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, NAME_CONFLICT, STALE_VERSION
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.jobs.events import publish_on_commit
from chatrooms.tables.saved_views.models import Shareable
from chatrooms.tables.saved_views.permissions import can_edit
from chatrooms.tables.saved_views.schemas import ShareableOut, ShareablePatch


def views_channel(room_id: object) -> str:
    """The events channel that is told, with no details, that one of the room's views or dashboards changed."""
    return f"views:{room_id}"


def view_url(access: RoomAccess, view_id: UUID | str) -> str:
    return room_url("views:view", access, view_id=view_id)


def apply_patch(access: RoomAccess, saved: Shareable, patch: ShareablePatch) -> None:
    if patch.version not in (None, saved.version):
        raise STALE_VERSION(_("Someone else changed this while you were editing it."), version=saved.version)
    if patch.shared is False and saved.shared and saved.author_id != access.user_id:
        raise FORBIDDEN(_("Only the person who made this can make it personal."), path="shared")
    for name in ("name", "description", "shared"):
        if (value := getattr(patch, name)) is not None:
            setattr(saved, name, value)


def save(saved: Shareable) -> None:
    saved.version += 1
    try:
        with transaction.atomic():
            saved.save()
    except IntegrityError:
        raise NAME_CONFLICT(
            _("The name {name} is taken. Choose another.").format(name=saved.name), path="name"
        ) from None
    publish_on_commit(views_channel(saved.chatroom_id), {})


def delete(saved: Shareable) -> None:
    saved.delete()
    publish_on_commit(views_channel(saved.chatroom_id), {})


def described(access: RoomAccess, saved: Shareable) -> dict[str, Any]:
    """The fields of `ShareableOut`."""
    fields = {name: getattr(saved, name) for name in ShareableOut.model_fields if name != "can_edit"}
    return fields | {"can_edit": can_edit(access, saved)}
