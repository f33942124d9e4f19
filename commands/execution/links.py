"""Keeps a runner's link inputs to the rows that they can see."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import Target
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.sql import fetch_all
from commands.language.input_fields import InputField
from commands.language.problems import Location
from commands.schemas import Json

LinkChange = Callable[[InputField, Any, Location], Any]

_NO_RECORD = 0


def without_hidden_links(access: RoomAccess, snapshot: Snapshot, fields: Sequence[InputField], values: Json) -> Json:
    """Puts an id that no record has in place of each hidden one, so that a run refuses both in the same way.

    Gives `values` itself if nothing is hidden. It asks the database only when a rule binds a linked table.
    """
    if not snapshot.tables_with_rules:
        return values
    reader = Reader(access, snapshot)
    linked: dict[str, set[int]] = defaultdict(set)
    map_links(fields, values, lambda link, record_id, _at: linked[str(link.table_id)].add(record_id))
    ruled = {each: ids for each, ids in linked.items() if reader.hides_rows(snapshot.table(each))}
    if not ruled:
        return values
    seen = reader.read(lambda reader: _seen(reader, ruled))
    if len(seen) == sum(map(len, ruled.values())):
        return values
    return map_links(
        fields,
        values,
        lambda link, each, _at: each if link.table_id not in ruled or (link.table_id, each) in seen else _NO_RECORD,
    )


def _seen(reader: Reader, ids_by_table: dict[str, set[int]]) -> set[tuple[str, int]]:
    queries = (
        f"SELECT '{table_id}', t.id FROM {reader.source(reader.snapshot.table(table_id))} t"
        f" WHERE t.id = ANY('{{{','.join(f'{each:d}' for each in ids)}}}'::bigint[])"
        for table_id, ids in ids_by_table.items()
    )
    return {(table_id, record_id) for table_id, record_id in fetch_all(" UNION ALL ".join(queries))}


def map_links(fields: Sequence[InputField], values: Json, change: LinkChange, location: Location = ()) -> Json:
    """`values` with what `change` gives for each link that is not empty."""

    def changed(field: InputField, value: Any, at: Location) -> Any:
        if value is None or Target.RECORD not in field.targets_within:
            return value
        if field.kind.holds_link:
            return change(field, value, at)
        return [
            changed(field.of, item, (*at, index)) if field.of else map_links(field.fields, item, change, (*at, index))
            for index, item in enumerate(value)
        ]

    given = (field for field in fields if field.name in values)
    return values | {field.name: changed(field, values[field.name], (*location, field.name)) for field in given}
