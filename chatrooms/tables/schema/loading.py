"""Loads a room's snapshot, and keeps it in this process until the room's schema version moves."""

import json
from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.dispatch import Signal
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.expressions import Group
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable, column_info, table_info
from chatrooms.tables.sql import fetch_row

ROOMS_CACHED = 512

_ROOM = "FROM core_chatroom room JOIN core_company company ON company.id = room.company_id WHERE room.id = %(room_id)s"
_VERSION = f"SELECT room.schema_version, company.time_zone {_ROOM}"
# One statement, so that the version and the tables are of the same moment. A known table is only its version.
_LOAD = f"""
SELECT room.schema_version, company.id::text, company.time_zone,
  json_build_array(
    ARRAY(
      SELECT CASE WHEN company.time_zone = %(time_zone)s AND t.version = ANY(%(known)s::uuid[]) THEN to_json(t.version)
        ELSE json_build_array(
          t,
          ARRAY(SELECT to_json(c) FROM tables_column c
                WHERE c.table_id = t.id AND c.deleted_at IS NULL ORDER BY c.position, c.id),
          ARRAY(SELECT user_id FROM tables_table_moderators WHERE table_id = t.id)) END
      FROM tables_table t
      WHERE t.chatroom_id = room.id AND t.deleted_at IS NULL ORDER BY t.created_at, t.id),
    ARRAY(
      SELECT json_build_array(
        tag.id, ARRAY(SELECT table_id FROM tables_tag_tables WHERE tag_id = tag.id))
      FROM tables_tag tag WHERE tag.chatroom_id = room.id),
    ARRAY(SELECT json_build_array(g.id, g.name) FROM tables_group g WHERE g.chatroom_id = room.id ORDER BY g.name)
  )::text
{_ROOM}
"""

_latest: OrderedDict[UUID, Snapshot] = OrderedDict()

snapshot_dropped = Signal()
"""Sent with a `room_id` when this process lets go of the room's snapshot, for caches that are not in its `memo`."""


def room_snapshot(access: RoomAccess) -> Snapshot:
    """The room's tables as of the access check, or later."""
    known = _cache().get(access.room_id)
    if known and known.version == access.schema_version and known.time_zone == access.time_zone:
        return known
    return load_snapshot(access.room_id)


def load_snapshot(room_id: UUID | str) -> Snapshot:
    """The room's tables as the current transaction sees them."""
    room_id = UUID(str(room_id))
    known = _cache().get(room_id)
    if known and fetch_one(_VERSION, {"room_id": room_id}) == (known.version, known.time_zone):
        return known
    kept = {table.version: table for table in known.tables} if known else {}
    versions = f"{{{','.join(kept)}}}"
    row = fetch_row(_LOAD, {"room_id": room_id, "time_zone": known and known.time_zone, "known": versions})
    if row is None:
        raise NOT_FOUND(_("Room not found."))
    version, company_id, time_zone, content = row
    tables, tags, groups = json.loads(content)
    snapshot = Snapshot(
        tables=tuple(kept[each] if isinstance(each, str) else _table(company_id, time_zone, *each) for each in tables),
        time_zone=time_zone,
        company_id=company_id,
        room_id=room_id,
        version=version,
        tags={tag_id: frozenset(table_ids) for tag_id, table_ids in tags},
        groups=tuple(Group(*group) for group in groups),
    )
    _remember(snapshot)
    return snapshot


def _table(
    company_id: str, time_zone: str, row: dict[str, Any], columns: list[dict[str, Any]], moderator_ids: list[str]
) -> SnapshotTable:
    table = table_info(row, company_id, [column_info(column, time_zone) for column in columns], moderator_ids)
    return replace(table, version=row["version"])


def _cache() -> OrderedDict[UUID, Snapshot]:
    current = rehearsal.get()
    return current.snapshots if current else _latest


def _remember(snapshot: Snapshot) -> None:
    cache = _cache()
    if cache is _latest and snapshot.room_id in cache:
        snapshot_dropped.send(Snapshot, room_id=snapshot.room_id)
    cache[snapshot.room_id] = snapshot
    with suppress(KeyError):  # Another thread may have just evicted it.
        _latest.move_to_end(snapshot.room_id)
    if len(_latest) > ROOMS_CACHED:
        snapshot_dropped.send(Snapshot, room_id=_latest.popitem(last=False)[0])


def refreshed(access: RoomAccess) -> RoomAccess:
    """The same access at the current schema version, for use after a schema change."""
    return replace(access, schema_version=load_snapshot(access.room_id).version)
