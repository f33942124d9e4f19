"""Tags group tables. One command stays within one tag, or among untagged tables."""

from collections.abc import Collection
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NAME_CONFLICT, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.changes.transaction import SchemaChange, schema_change
from chatrooms.tables.models import Table, Tag
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.schemas import TagOut, TagPatch, TagSpec


def list_tags(access: RoomAccess) -> list[TagOut]:
    snapshot = room_snapshot(access)
    tags = Tag.objects.filter(chatroom_id=access.room_id).order_by("name")
    return [_describe(access, snapshot, tag) for tag in tags]


def create_tag(access: RoomAccess, spec: TagSpec) -> TagOut:
    with schema_change(access) as change:
        tag = Tag(chatroom_id=access.room_id)
        _rename(tag, spec.name)
        _set_tables(access, change, tag, spec.table_ids)
    return _describe(access, change.snapshot, tag)


def update_tag(access: RoomAccess, tag_id: UUID, patch: TagPatch) -> TagOut:
    with schema_change(access) as change:
        tag = _managed_tag(access, change.snapshot, tag_id)
        _rename(tag, patch.name or tag.name)
        if patch.table_ids is not None:
            _set_tables(access, change, tag, patch.table_ids)
    return _describe(access, change.snapshot, tag)


def delete_tag(access: RoomAccess, tag_id: UUID) -> None:
    with schema_change(access) as change:
        tag = _managed_tag(access, change.snapshot, tag_id)
        _set_tables(access, change, tag, ())
        tag.delete()


def tag_table(access: RoomAccess, table_id: str, name: str, *, tagged: bool) -> None:
    """Puts a table in the tag of this name, or takes it out. A tag is made when needed, and goes when emptied."""
    with schema_change(access) as change:
        tag, _created = Tag.objects.get_or_create(chatroom_id=access.room_id, name=name)
        others = _members(change.snapshot, _managed_tag(access, change.snapshot, tag.id)) - {table_id}
        _set_tables(access, change, tag, others | {table_id} if tagged else others)
        if not (tagged or others):
            tag.delete()


def _members(snapshot: Snapshot, tag: Tag) -> frozenset[str]:
    return snapshot.tags.get(str(tag.id), frozenset()) & snapshot.table_ids


def _managed_tag(access: RoomAccess, snapshot: Snapshot, tag_id: UUID) -> Tag:
    """A tag is managed by whoever manages all its tables."""
    tag = Tag.objects.filter(chatroom_id=access.room_id, id=tag_id).first()
    if tag is None:
        raise NOT_FOUND(_("Tag not found."))
    permissions.require_manage_all(access, snapshot, _members(snapshot, tag))
    return tag


def _rename(tag: Tag, name: str) -> None:
    if Tag.objects.filter(chatroom_id=tag.chatroom_id, name=name).exclude(id=tag.id).exists():
        raise NAME_CONFLICT(_("This room already has a tag named {name}.").format(name=name))
    tag.name = name
    tag.save()


def _set_tables(access: RoomAccess, change: SchemaChange, tag: Tag, names: Collection[str]) -> None:
    table_ids = {permissions.managed_table(access, change.snapshot, name).id for name in names}
    change.table_ids |= table_ids ^ _members(change.snapshot, tag)
    tag.tables.set(Table.objects.filter(id__in=table_ids))


def _describe(access: RoomAccess, snapshot: Snapshot, tag: Tag) -> TagOut:
    visible = (id_ for id_ in _members(snapshot, tag) if permissions.can_read(access, snapshot.table(id_)))
    return TagOut(id=tag.id, name=tag.name, table_ids=sorted(visible))
