"""A room's groups, which its managers keep."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST, NAME_CONFLICT, NOT_FOUND
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, can_enter, people_with_access
from chatrooms.tables.changes.dependencies import require_group_unused
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.models import Group
from chatrooms.tables.schemas import GroupOut, GroupPatch, GroupSpec


def list_groups(access: RoomAccess) -> list[GroupOut]:
    return [_shown(group) for group in _groups(access).prefetch_related("members").order_by("name")]


def get_group(access: RoomAccess, group_id: UUID) -> GroupOut:
    return _shown(_find(access, group_id))


def create_group(access: RoomAccess, spec: GroupSpec) -> GroupOut:
    access.require_manager()
    with schema_change(access) as change:
        group = Group(chatroom_id=access.room_id)
        change.watch(access, "group", group.id)
        return _save(access, group, spec.name, spec.user_ids)


def update_group(access: RoomAccess, group_id: UUID, patch: GroupPatch) -> GroupOut:
    access.require_manager()
    with schema_change(access) as change:
        group = _find(access, group_id)
        change.watch(access, "group", group.id)
        return _save(access, group, patch.name or group.name, patch.user_ids)


def delete_group(access: RoomAccess, group_id: UUID) -> None:
    access.require_manager()
    with schema_change(access) as change:
        group = _find(access, group_id)
        require_group_unused(access, change.snapshot, group)
        change.watch(access, "group", group.id)
        group.delete()


def remove_leavers(room_id: str) -> None:
    """Someone who has left the room leaves its groups, so that coming back restores nothing."""
    present = people_with_access(UUID(room_id)).values("id")
    Group.members.through.objects.filter(group__chatroom=UUID(room_id)).exclude(user__in=present).delete()


def _groups(access: RoomAccess) -> QuerySet[Group]:
    access.require_manager()
    return Group.objects.filter(chatroom_id=access.room_id)


def _find(access: RoomAccess, group_id: UUID) -> Group:
    group = _groups(access).filter(id=group_id).first()
    if group is None:
        raise NOT_FOUND(_("Group not found."))
    return group


def _save(access: RoomAccess, group: Group, name: str, user_ids: Collection[UUID] | None) -> GroupOut:
    if _groups(access).filter(name=name).exclude(id=group.id).exists():
        raise NAME_CONFLICT(_("This room already has a group named {name}.").format(name=name), path="name")
    group.name = name
    group.save()
    if user_ids is not None:
        added = set(user_ids) - set(group.members.values_list("id", flat=True))
        if not all(can_enter(user_id, access.room_id) for user_id in added):
            raise INVALID_REQUEST(_("Only people who can enter this room can be in its groups."), path="user_ids")
        group.members.set(User.objects.filter(id__in=user_ids))
    return _shown(group)


def _shown(group: Group) -> GroupOut:
    return GroupOut(id=group.id, name=group.name, user_ids=sorted(user.id for user in group.members.all()))
