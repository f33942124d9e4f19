"""Finds records that hold every word of a search, anywhere in a value and in any script."""

from chatrooms.core.access import RoomAccess
from chatrooms.expressions import quote
from chatrooms.tables import rights
from chatrooms.tables.labels import USER_NAME, label_column
from chatrooms.tables.schema import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.storage import text_array

MAX_WORDS = 8
_LISTED_LINKS = 1000
_TRIGRAM = 3
_OWN_TEXT = ("text", "select", "autonumber", "integer", "decimal")


def haystack_sql(table: SnapshotTable) -> str:
    """A record's own text and numbers as one value, so that one index can serve a search."""
    return f"lower({_own_text(table)})"


def search_sql(snapshot: Snapshot, table: SnapshotTable, text: str, access: RoomAccess | None = None) -> str:
    """A condition on `table`. With `access` it also looks at labels that the caller may read."""
    words = text.split(maxsplit=MAX_WORDS - 1)
    conditions = []
    for word in words:
        places = [_contains(_own_text(table), word)]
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
        named = _contains(USER_NAME, word)
        users = f"SELECT u.id FROM core_user u WHERE u.company_id = '{snapshot.company_id}'"
        return f"{column.id} = ANY(ARRAY({users} AND {named}))"
    if column.link_table_id and access:
        target = snapshot.table(column.link_table_id)
        label = label_column(target)
        if label and rights.can_read(access, target):
            named = _contains(f"l.{label.id}::text", word)
            return _links_to(column, f"SELECT l.id FROM {target.relation} l WHERE {named}")
    return None


def _links_to(column: SnapshotColumn, targets_sql: str) -> str | None:
    """Looked up first: beside a subquery, PostgreSQL could use no index for the rest of the search."""
    ids = fetch_column(f"{targets_sql} LIMIT {_LISTED_LINKS + 1}")
    if len(ids) > _LISTED_LINKS:
        return f"{column.id} IN ({targets_sql})"
    return f"{column.id} IN ({', '.join(map(str, ids))})" if ids else None


def _own_text(table: SnapshotTable) -> str:
    parts = [f"coalesce({column.id}::text, '')" for column in table.columns if column.type in _OWN_TEXT]
    return "(" + (" || ' ' || ".join(parts) or "''") + ")"


def _contains(text_sql: str, word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    pattern = quote(f"%{escaped}%")
    # No index serves so short a word, and lowering every record is most of a scan's work.
    if len(word) < _TRIGRAM and word.lower() == word.upper():
        return f"{text_sql} LIKE {pattern}"
    return f"lower({text_sql}) LIKE lower({pattern})"
