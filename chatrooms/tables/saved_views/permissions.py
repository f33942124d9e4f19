"""Who may see and change a saved view or a dashboard."""

from collections.abc import Hashable

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.saved_views.models import SavedView, Shareable
from chatrooms.tables.schema.loading import room_snapshot


def seen_by(access: RoomAccess, shared_if: Q | None = None) -> Q:
    """A manager who views the room as someone else does not see that person's own."""
    shared = Q(shared=True) & (shared_if or Q())
    return Q(chatroom_id=access.room_id) & (shared if access.viewer_id else shared | Q(author_id=access.user_id))


def visible_views(access: RoomAccess) -> QuerySet[SavedView]:
    """A manager also sees those whose table was deleted, to tidy them away."""
    readable = None if access.is_manager else Q(table_id__in=readable_ids(access, room_snapshot(access)))
    return SavedView.objects.filter(seen_by(access, readable))


def can_edit(access: RoomAccess, saved: Shareable) -> bool:
    return not access.read_only and (saved.author_id == access.user_id or (saved.shared and access.is_manager))


def stake_in(access: RoomAccess, saved: Shareable) -> Hashable:
    """People with the same rights in the room are shown the same of it, if this is the same too."""
    return saved.pk, saved.version, saved.shared, saved.author_id == access.user_id


def can_mend(access: RoomAccess, saved: Shareable) -> bool:
    """Whether they may be shown the rest of a query that they cannot run. A shared one may be someone else's work."""
    return can_edit(access, saved) and (access.is_manager or not saved.shared)


def require_editor(access: RoomAccess, saved: Shareable) -> None:
    access.require_writable()
    if not can_edit(access, saved):
        raise FORBIDDEN(_("Only the person who made this, or a manager of the room, can change it."))
