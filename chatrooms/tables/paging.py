"""Sort keys and keyset cursors. Empty values come last, and ties in creation order."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.core import signing
from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_CURSOR
from chatrooms.expressions import Value, quote, to_text, types
from chatrooms.tables.computed import ROW

SORTED_CHARACTERS = 600
"""Text sorts by this much of its start, which is what a B-tree entry is sure to hold."""


@dataclass(frozen=True)
class SortKey:
    sql: str
    sql_type: str
    descending: bool
    required: bool = False

    @property
    def direction(self) -> str:
        return "DESC NULLS LAST" if self.descending else "ASC NULLS LAST"


def id_key(descending: bool = False) -> SortKey:
    return SortKey(f"{ROW}.id", "bigint", descending, required=True)


def sort_key(value: Value, descending: bool, time_zone: str) -> SortKey:
    if isinstance(value.type, types.ListType | types.AttachmentType | types.RowType):
        value = Value(to_text(value, time_zone), types.TEXT)
    return SortKey(sorted_sql(value.sql, value.type), value.type.sql, descending, value.required)


def sorted_sql(sql: str, value_type: types.Type) -> str:
    if value_type in (types.BOOLEAN, types.INTEGER):
        return f"(({sql})::{value_type.sql})"  # ORDER BY takes a bare constant for a position.
    is_free_text = isinstance(value_type, types.TextType) and value_type.options is None
    return f"left({sql}, {SORTED_CHARACTERS})" if is_free_text else f"({sql})"


def order_sql(keys: Sequence[SortKey]) -> str:
    # The primary key's index is only read backwards for a plain DESC.
    return ", ".join(f"{key.sql} DESC" if key == id_key(True) else f"{key.sql} {key.direction}" for key in keys)


def position_sql(keys: Sequence[SortKey]) -> str:
    """What a cursor remembers of a record."""
    return f"to_json(ARRAY[{', '.join(f'({key.sql})::text' for key in keys)}])::text"


def make_cursor(keys: Sequence[SortKey], position: str) -> str:
    return _signer(keys).sign_object(json.loads(position), compress=True)


def ranges_after(keys: Sequence[SortKey], cursor: str) -> list[str]:
    """Conditions that together cover what follows the cursor.

    Joined by OR they would make PostgreSQL read every earlier page again. Apart, each is one
    stretch of an index.
    """
    try:
        position = _signer(keys).unsign_object(cursor)
    except signing.BadSignature:
        raise INVALID_CURSOR(_("This cursor belongs to another order. Start again.")) from None
    ranges: list[str] = []
    same: list[str] = []
    for key, text in zip(keys, position, strict=True):
        if text is None:
            same.append(f"{key.sql} IS NULL")
            continue
        value = f"({quote(text)})::{key.sql_type}"
        beyond = [f"{key.sql} {'<' if key.descending else '>'} {value}"]
        if not key.required:
            beyond.append(f"{key.sql} IS NULL")
        ranges += [" AND ".join([*same, condition]) for condition in beyond]
        same.append(f"{key.sql} = {value}")
    return ranges


def _signer(keys: Sequence[SortKey]) -> signing.Signer:
    return signing.Signer(salt=f"records {[(key.sql, key.sql_type, key.descending) for key in keys]}")
