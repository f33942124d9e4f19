"""Finds records that hold every word of a search, anywhere in a value and in any script."""

from chatrooms.core.access import RoomAccess
from chatrooms.expressions import quote
from chatrooms.tables import rights
from chatrooms.tables.labels import USER_NAME, label_column
from chatrooms.tables.schema import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.storage import text_array

MAX_WORDS = 8
_OWN_TEXT = ("text", "select", "autonumber", "integer", "decimal")


def haystack_sql(table: SnapshotTable) -> str:
    """A record's own text and numbers as one value, so that one index can serve a search."""
    parts = [f"coalesce({c.id}::text, '')" for c in table.columns if c.type in _OWN_TEXT]
    return "lower(" + (" || ' ' || ".join(parts) or "''") + ")"


def search_sql(snapshot: Snapshot, table: SnapshotTable, text: str, access: RoomAccess | None = None) -> str:
    """A condition on `table`. With `access` it also looks at labels that the caller may read."""
    words = text.split(maxsplit=MAX_WORDS - 1)
    conditions = []
    for word in words:
        places = [_contains(haystack_sql(table), word)]
        for column in table.columns:
            if place := _elsewhere(access, snapshot, column, word):
                places.append(place)
        conditions.append(f"({' OR '.join(places)})")
    return " AND ".join(conditions) or "true"


def _elsewhere(access: RoomAccess | None, snapshot: Snapshot, column: SnapshotColumn, word: str) -> str | None:
    if column.type == "multi_select":
        options = [option for option in column.options if word.lower() in option.lower()]
        return f"{column.id} && {text_array(options)}" if options else None
    if column.type == "user":
        named = _contains(f"lower({USER_NAME})", word)
        users = f"SELECT u.id FROM core_user u WHERE u.company_id = '{snapshot.company_id}'"
        return f"{column.id} = ANY(ARRAY({users} AND {named}))"
    if column.link_table_id and access:
        target = snapshot.table(column.link_table_id)
        label = label_column(target)
        if label and rights.can_read(access, target):
            named = _contains(f"lower(l.{label.id}::text)", word)
            return f"{column.id} IN (SELECT l.id FROM {target.relation} l WHERE {named})"
    return None


def _contains(lowered_sql: str, word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return f"{lowered_sql} LIKE lower({quote(f'%{escaped}%')})"
