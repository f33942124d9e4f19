"""Links and users in a file: named by a key, which must pick out exactly one of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count, islice
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import Value, types
from chatrooms.tables import permissions
from chatrooms.tables.notation.missing import is_missing
from chatrooms.tables.notation.numbers import as_key
from chatrooms.tables.reads import keys
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_all, fetch_column
from chatrooms.tables.transfer.formulas import restored

_PAST_EVERY_ID = 2**62
_SAMPLED_NAMES = 1000
_RECORD_ID = re.compile(r"(id:)?([0-9]{1,18})")
_FORMATTED_INTEGER = re.compile(r"0*([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.0{1,2})?")


def finder(
    access: RoomAccess,
    snapshot: Snapshot,
    column: SnapshotColumn,
    key: str | None,
    names: Collection[str],
    own_keys: Iterable[str] = (),
    *,
    has_records: bool = True,
    may_miss: bool = False,
) -> Callable[[str], Any]:
    """Looks all the names up at once, since no query can run while rows are being copied.

    For a link to the table being imported, `own_keys` has the key of each row of the file. A name that no record
    has may be one of those, and is given as minus that row's position. With `may_miss`, any other gets an id that
    no record has.
    """
    wanted = {*names, *map(restored, names)}
    reader = Reader(access, snapshot).careful
    linked = reader.visible(snapshot.table(column.link_table_id)) if column.link_table_id else None
    by = keys.key_column(linked, column, key) if linked and permissions.can_read(access, linked) else None
    integers = plain_spellings(by, wanted)
    wanted.update(integers.values())
    takes_bare_ids = False
    found: dict[str, list[Any]] = {}
    if column.link_table_id and not permissions.can_read(access, snapshot.table(column.link_table_id)):
        takes_bare_ids, noun = True, _("record id, and you may not read the linked table to match anything else")
    else:
        query, noun = keys.names_sql(reader, column, key)
        if has_records:
            found = ids_by_name(query, wanted)
            if not column.link_table_id:
                found |= ids_by_name(query, wanted - found.keys(), any_case=True)
            if column.link_table_id and not key and any(name.isdigit() and name not in found for name in names):
                # Treat a bare number as a record id only if no key is a number, so that a mistyped key is not taken for
                # an id.
                takes_bare_ids = not fetch_column(f"SELECT 1 FROM ({query}) k WHERE name ~ '^[0-9]+$' LIMIT 1")
    wanted -= found.keys()
    for position, own_key in enumerate(own_keys, start=1):
        takes_bare_ids = takes_bare_ids and not own_key.isdigit()
        if own_key in wanted:
            found[own_key] = [*found.get(own_key, ())[:1], -position]

    missing = defaultdict[str, int](count(_PAST_EVERY_ID).__next__)

    def find(name: str) -> Any:
        record_id = _RECORD_ID.fullmatch(name) if column.link_table_id else None
        matches = found.get(name) or found.get(integers.get(name, name), [])
        if record_id and (record_id[1] or (takes_bare_ids and not matches)):
            return int(record_id[2])
        if len(matches) == 1:
            return matches[0]
        if not matches and is_missing(name):
            return None
        if not matches and may_miss and column.link_table_id:
            return missing[name]
        raise BadValue((_("matches more than one {noun}") if matches else _("matches no {noun}")).format(noun=noun))

    return find


def plain_spellings(key: SnapshotColumn | None, names: Collection[str]) -> dict[str, str]:
    """For the names that are formatted numbers. A sheet may show the integer key 42 as 00042, or 42.0."""
    formatted = map(_FORMATTED_INTEGER.fullmatch, names) if key and key.kind.is_whole_number else ()
    integers = {each[0]: each[1].replace(",", "") for each in formatted if each and each[0] != each[1].replace(",", "")}
    return integers | {name: plain for name in names if (plain := as_key(name)) != name}


def likely_keys(table: SnapshotTable) -> list[SnapshotColumn]:
    """The columns by which a file may name this table's records."""
    named = (each for each in table.stored_columns if each.unique or each.kind.numbered or each == label_column(table))
    return [column for column in named if column.kind.is_text or column.kind.is_whole_number]


def best_key(reader: Reader, column: SnapshotColumn, names: Iterable[str]) -> str | None:
    """The linked table's column that the most names match. None if the usual one does as well as any."""
    linked, sample = reader.snapshot.table(column.link_table_id or ""), list(islice(names, _SAMPLED_NAMES))
    if not reader.can_read(linked):
        return None
    candidates = [None, *(key.id for key in likely_keys(reader.visible(linked)))]
    return max(candidates, key=lambda key: len(ids_by_name(keys.names_sql(reader, column, key)[0], sample)))


def ids_by_name(query: str, names: Collection[str], *, any_case: bool = False) -> dict[str, list[Any]]:
    return dict(fetch_all(ids_by_name_sql(query, "%s::text[]", any_case=any_case), [list(names)])) if names else {}


def ids_by_name_sql(query: str, names_sql: str, *, any_case: bool = False) -> str:
    """Two ids are enough to show that a name is shared."""
    same = "lower(k.name) = lower(written)" if any_case else "k.name = written"
    matching = f"FROM unnest({names_sql}) written JOIN ({query}) k ON {same}"
    return f"SELECT written, (array_agg(DISTINCT id))[1:2] {matching} GROUP BY written"


def exported_name(reader: Reader, column: SnapshotColumn, value: Value, alias: str) -> tuple[str, str]:
    """SQL for the name that `finder` would find this link or user by, and the join that it needs."""
    if not isinstance(value.type, types.LinkType):
        return f"{alias}.username::text", f"LEFT JOIN core_user {alias} ON {alias}.id = {value.sql}"
    by_id = f"'id:' || {value.sql}"
    if not reader.can_read(reader.snapshot.table(value.type.table_id)):
        return by_id, ""
    query, _noun = keys.names_sql(reader, replace(column, link_table_id=value.type.table_id))
    unique = f"SELECT min(id) AS id, name FROM ({query}) k WHERE name !~ '^(id:.*)?$' GROUP BY name HAVING count(*) = 1"
    return f"coalesce({alias}.name, {by_id})", f"LEFT JOIN ({unique}) {alias} ON {alias}.id = {value.sql}"
