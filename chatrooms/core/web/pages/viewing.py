"""A manager's look at a room with a member's rights. It is kept in the session, so it reaches pages alone."""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.contrib.sessions.backends.base import SessionBase
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess, can_enter, room_access


def start_viewing(access: RoomAccess, session: SessionBase, user_id: UUID) -> None:
    access.require_manager()
    if user_id == access.user_id or not can_enter(user_id, access.room_id):
        raise INVALID_REQUEST(_("Choose someone else who can enter this room."), path="user_id")
    session[_key(access)] = str(user_id)


def stop_viewing(access: RoomAccess, session: SessionBase) -> None:
    session.pop(_key(access), None)


def shown_access(access: RoomAccess, session: SessionBase) -> RoomAccess:
    """The viewed member's access, or else the person's own.

    Viewing ends when the viewer is no longer a manager or the member can no longer enter.
    """
    if (user_id := session.get(_key(access))) and access.is_manager:
        with suppress(Refusal):
            return replace(room_access(UUID(user_id), access.room_id), read_only=True, viewer_id=access.user_id)
    stop_viewing(access, session)
    return access


def _key(access: RoomAccess) -> str:
    return f"view as {access.room_id}"
