"""Sort keys and keyset cursors. Empty values come last, and ties in creation order."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.core import signing
from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_CURSOR
from chatrooms.expressions import Hop, Term, Value, quote, to_text, types
from chatrooms.expressions.sql import is_cheap
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import Snapshot

SORTED_CHARACTERS = 600
"""Text sorts by this much of its start, which is what a B-tree entry is sure to hold."""

Stretch = tuple[str, ...]
"""Consecutive records in some order: a test, such as `> 5`, for each of the first few keys."""
Position = list[str | None]
"""A row's place in some order: the value of each key, as text."""
_EMPTY, _FILLED = "IS NULL", "IS NOT NULL"


@dataclass(frozen=True)
class SortKey:
    sql: str
    sql_type: str
    descending: bool
    required: bool = False
    linked: "tuple[Hop, SortKey] | None" = None
    """For a key that a link column leads to: that link, and the key on the linked record."""
    path: str = "id"
    """What it sorts by, named by ids. Unlike its SQL, this is the same for each page."""
    backwards: bool = False
    """Whether its order is read from the end. The same index and the same cursors serve both ways."""

    @property
    def falls(self) -> bool:
        return self.descending != self.backwards

    @property
    def direction(self) -> str:
        return f"{'DESC' if self.falls else 'ASC'} NULLS {'FIRST' if self.backwards else 'LAST'}"

    def from_the_end(self) -> "SortKey":
        linked = self.linked and (self.linked[0], self.linked[1].from_the_end())
        return replace(self, backwards=True, linked=linked)


def id_key(descending: bool = False) -> SortKey:
    return SortKey(f"{ROW}.id", "bigint", descending, required=True)


def sort_key(value: Value, descending: bool, time_zone: str) -> SortKey:
    if isinstance(value.type, types.ListType | types.AttachmentType | types.RowType):
        value = Value(to_text(value, time_zone), types.TEXT)
    hop = value.hop if isinstance(value, Term) else None
    # Starting from the linked table works the key out on its hidden rows too.
    starts_there = hop and is_cheap(hop.link_sql) and not hop.is_careful
    linked = (hop, sort_key(hop.value, descending, time_zone)) if hop and starts_there else None
    return SortKey(sorted_sql(value.sql, value.type), value.type.sql, descending, value.required, linked)


def as_numbered(snapshot: Snapshot, value: Term) -> Term:
    """An autonumber sorts by its number. As text, 10 would come before 9, and an import may bring any order of ids."""
    if value.hop:
        return replace(value.hop, value=as_numbered(snapshot, value.hop.value)).term
    if not value.column or not COLUMN_TYPES[snapshot.columns_by_id[value.column[1]][1].type].numbered:
        return value
    return Term(number_sql(value.sql), types.DECIMAL, column=value.column)


def number_sql(text_sql: str) -> str:
    """The digits that a text ends with."""
    return f"nullif(substr({text_sql}, length(rtrim({text_sql}, '0123456789')) + 1), '')::numeric"


def sorted_sql(sql: str, value_type: types.Type) -> str:
    if value_type in (types.BOOLEAN, types.INTEGER):
        return f"(({sql})::{value_type.sql})"  # ORDER BY takes a bare constant for a position.
    is_free_text = isinstance(value_type, types.TextType) and value_type.options is None
    return f"left({sql}, {SORTED_CHARACTERS})" if is_free_text else f"({sql})"


def order_sql(keys: Sequence[SortKey]) -> str:
    # The primary key's index serves only a plain ASC or DESC.
    plain = (id_key(True), id_key(True).from_the_end())
    return ", ".join(f"{key.sql} {key.direction.split()[0] if key in plain else key.direction}" for key in keys)


def position_sql(keys: Sequence[SortKey]) -> str:
    """What a cursor remembers of a record."""
    return f"to_json(ARRAY[{', '.join(f'({key.sql})::text' for key in keys)}]::text[])::text"


def make_cursor(keys: Sequence[SortKey], position: str, taken: int = 0) -> str:
    """`taken` is how many rows of a query's `limit` have been given."""
    return _signer(keys).sign_object([*json.loads(position), *([taken] if taken else [])], compress=True)


def read_cursor(keys: Sequence[SortKey], cursor: str) -> tuple[Position, int]:
    try:
        kept = _signer(keys).unsign_object(cursor)
    except signing.BadSignature:
        raise INVALID_CURSOR(_("This cursor belongs to another order. Start again.")) from None
    return kept[: len(keys)], sum(kept[len(keys) :])


def page_sql(relation: str, condition: str, keys: Sequence[SortKey], limit: int, after: Position | None) -> str:
    """The records that follow a position, in order.

    One condition for them all would make PostgreSQL read every earlier page again. Apart, each stretch is a range of an
    index, and is read only if those before it leave room on the page.
    """
    first, rest = keys[0], keys[1:]
    queries = []
    for stretch in _stretches_after(keys, after) if after else _all_stretches(first):
        others = " AND ".join([condition, *map(_test_sql, rest, stretch[1:])])
        if first.linked and stretch[0] != _EMPTY:
            queries.append(_by_linked_records(relation, first.linked, stretch[0], others, rest, limit))
        else:
            found, order = f"{_test_sql(first, stretch[0])} AND {others}", order_sql(rest if first.linked else keys)
            queries.append(f"SELECT t.* FROM {relation} t WHERE {found} ORDER BY {order} LIMIT {limit}")
    return f"SELECT * FROM ({' UNION ALL '.join(f'({query})' for query in queries)}) t LIMIT {limit}"


def _all_stretches(first: SortKey) -> list[Stretch]:
    if not first.linked:
        return [("",)]
    return [(_EMPTY,), (_FILLED,)] if first.backwards else [(_FILLED,), (_EMPTY,)]


def _stretches_after(keys: Sequence[SortKey], position: Position) -> list[Stretch]:
    stretches: list[Stretch] = []
    same: Stretch = ()
    for key, text in zip(keys, position, strict=True):
        if text is None:
            if key.backwards:
                stretches.insert(0, (*same, _FILLED))
            same += (_EMPTY,)
            continue
        value = f"({quote(text)})::{key.sql_type}"
        beyond = [f"{'<' if key.falls else '>'} {value}", *([] if key.required or key.backwards else [_EMPTY])]
        # Records that equal the cursor on more of the keys come first.
        stretches[:0] = [(*same, test) for test in beyond]
        same += (f"= {value}",)
    return stretches


def _test_sql(key: SortKey, test: str) -> str:
    if key.linked and test == _EMPTY:
        hop, there = key.linked
        is_filled = Term(f"{there.sql} {_FILLED}", types.BOOLEAN, loose=True)
        return f"NOT {replace(hop, value=is_filled).term.sql}"
    return f"{key.sql} {test}" if test else "true"


def _by_linked_records(
    relation: str, linked: tuple[Hop, SortKey], test: str, condition: str, rest: Sequence[SortKey], limit: int
) -> str:
    """SQL for a page that is sorted by a linked record.

    The page is among the records that link to the first `limit` linked records which anything links to.
    """
    hop, key = linked
    linking = f"FROM {relation} t WHERE {hop.link_sql} = {hop.alias}.id AND {condition}"
    firsts = (
        f"SELECT {hop.alias}.id, {key.sql} AS key FROM {hop.rows} {hop.alias}"
        f" WHERE {key.sql} {test} AND EXISTS (SELECT {linking})"
        f" ORDER BY key {key.direction} FETCH FIRST {limit} ROWS WITH TIES"
    )
    of_each = f"SELECT t.* {linking} ORDER BY {order_sql(rest)} LIMIT {limit}"
    order = f"{hop.alias}.key {key.direction}, {order_sql(rest)}"
    return f"SELECT t.* FROM ({firsts}) {hop.alias}, LATERAL ({of_each}) t ORDER BY {order} LIMIT {limit}"


def _signer(keys: Sequence[SortKey]) -> signing.Signer:
    return signing.Signer(salt=f"records {[(key.path, key.sql_type, key.descending) for key in keys]}")
