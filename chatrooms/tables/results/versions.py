"""The version of all that a statement reads. The same statement gives the same rows for as long as that stays."""

from collections.abc import Collection, Hashable

from chatrooms.core.storage.database import fetch_one
from chatrooms.tables.reads.records import require_current
from chatrooms.tables.schema.snapshot import Snapshot

# One statement, so that all of it is of one moment. Every value but the date is random, and never comes back.
_VERSION = """
    SELECT (SELECT schema_version FROM core_chatroom WHERE id = %s), (statement_timestamp() AT TIME ZONE %s)::date,
           ARRAY(SELECT version FROM tables_dataversion WHERE id = ANY (%s::uuid[]) ORDER BY id)::text
"""


def current_version(snapshot: Snapshot, table_ids: Collection[str]) -> Hashable:
    """Of the room's structure and groups, the company's people and date, and these tables' records."""
    owners = ",".join([str(snapshot.room_id), snapshot.company_id, *table_ids])
    version = fetch_one(_VERSION, [snapshot.room_id, snapshot.time_zone, f"{{{owners}}}"])
    assert version
    if version[0] != snapshot.version:
        require_current(snapshot)
    return version
