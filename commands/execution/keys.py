"""Finds the records that link inputs name by `{"key": …}`, among those that the runner can see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import quote
from chatrooms.tables.reads.keys import key_column, names_sql
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn
from chatrooms.tables.transfer.references import ids_by_name_sql, plain_spellings
from commands.execution.inputs import accepted_sql, fetch_accepted
from commands.execution.links import map_links
from commands.language.input_fields import InputField
from commands.language.inputs.values import Fault, InputReader
from commands.language.problems import Location
from commands.schemas import Json

_SHOWN_CHARACTERS = 60
_LONGEST_INTEGER = 18


def with_record_ids(access: RoomAccess, snapshot: Snapshot, fields: Sequence[InputField], values: Json) -> Json:
    """Puts its record's id in place of each key, or raises `invalid_inputs`. Gives `values` itself if it has none."""
    links: dict[Location, InputField] = {}
    wanted: dict[Location, dict[Location, str]] = defaultdict(dict)

    def note(link: InputField, value: Any, location: Location) -> None:
        if isinstance(value, dict):
            declared = tuple(part for part in location if isinstance(part, str))
            links[declared], wanted[declared][location] = link, value["key"]

    map_links(fields, values, note)
    if not wanted:
        return values
    reader, found, checked = Reader(access, snapshot).careful, dict[Location, int](), InputReader()

    def filled() -> Json:
        return map_links(fields, values, lambda _link, value, at: found.get(at) if isinstance(value, dict) else value)

    # A link's `where` may read the other inputs, so those are matched first.
    for declared in sorted(wanted, key=lambda each: "$input" in str(links[each].where)):
        lookup = _Lookup(reader, fields, links[declared], str(declared[-1]), filled())
        matches = lookup.ids_by_key(set(wanted[declared].values()))
        for location, key in wanted[declared].items():
            if len(matches.get(key, ())) == 1:
                found[location] = matches[key][0]
            else:
                checked.faults.append(lookup.fault(location, key, is_shared=bool(matches.get(key))))
    if checked.faults:
        require_current(snapshot)
        raise checked.refusal(fields)
    return filled()


def key_column_of(reader: Reader, input: InputField, name: str) -> SnapshotColumn | None:
    """The column in which this person's keys for a link input are looked up, if they can see one."""
    table = reader.visible(reader.snapshot.table(input.table_id or ""))
    column = key_column(table, _as_column(input, name), None)
    return column if reader.can_read(table) or column == label_column(table) else None


def _as_column(input: InputField, name: str) -> SnapshotColumn:
    return SnapshotColumn("", name, input.type, link_table_id=input.table_id)


def _array(texts: set[str], sql_type: str) -> str:
    return f"ARRAY[{', '.join(map(quote, texts))}]::{sql_type}[]"


@dataclass
class _Lookup:
    """Someone who may not read the table knows only the labels of the records that the input accepts."""

    reader: Reader
    fields: Sequence[InputField]
    input: InputField
    name: str
    inputs: Json

    def __post_init__(self) -> None:
        self.table = self.reader.visible(self.reader.snapshot.table(self.input.table_id or ""))
        self.link = _as_column(self.input, self.name)
        self.can_read = self.reader.can_read(self.table)
        self.column = key_column_of(self.reader, self.input, self.name)

    def ids_by_key(self, keys: set[str]) -> dict[str, list[int]]:
        if self.column is None:
            return {}
        plain = plain_spellings(self.column, keys)
        found = self._exact(self.column, keys) if self.can_read and self.column.unique else {}
        if rest := keys - found.keys():
            found |= self._spelled(rest | {plain[key] for key in rest if key in plain})
        return {key: found.get(key) or found.get(plain.get(key, key), []) for key in keys}

    def _exact(self, column: SnapshotColumn, keys: set[str]) -> dict[str, list[int]]:
        """The usual case, which the column's index serves."""
        if column.kind.is_whole_number:
            keys = {key for key in keys if key.isascii() and key.isdigit() and len(key) <= _LONGEST_INTEGER}
        elif not column.kind.is_text:
            return {}
        records = self.reader.records(self.table, [column])
        among = _array(keys, column.kind.sql_type)
        query = f"SELECT t.{column.id}::text, ARRAY[t.id] FROM {records} t WHERE t.{column.id} = ANY ({among})"
        return dict(fetch_accepted(self.reader.snapshot, lambda: query))

    def _spelled(self, names: set[str]) -> dict[str, list[int]]:
        query = names_sql(self.reader, self.link)[0]
        if not self.can_read:
            accepted = accepted_sql(self.reader, self.fields, self.input, self.inputs)
            query += f" WHERE ({accepted})"
        return dict(fetch_accepted(self.reader.snapshot, lambda: ids_by_name_sql(query, _array(names, "text"))))

    def fault(self, location: Location, key: str, *, is_shared: bool) -> Fault:
        if self.column is None:
            return Fault(
                location, _("must be a record id, since you can see no key of {table}").format(table=self.table.name)
            )
        facts = {"table": self.table.name, "column": self.column.name, "key": key[:_SHOWN_CHARACTERS]}
        if is_shared:
            complaint = _("matches several records: more than one in {table} has the {column} '{key}'")
            return Fault(location, complaint.format(**facts), "ambiguous_match")
        return Fault(
            location, _("matches no record: none in {table} has the {column} '{key}'").format(**facts), "no_match"
        )
