"""Changes the type of a column's values: all of them, without loss, or none.

Each value is written as text by its old type and read by its new one, so a type needs to know
nothing of the others. The results wait in a temporary table until all are known to be good.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.tables import INVALID_COLUMN
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import to_json, to_text
from chatrooms.tables import permissions
from chatrooms.tables.notation.typed import column_reader
from chatrooms.tables.notation.values import Ambiguous
from chatrooms.tables.reads import indexes
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.reads.keys import names_sql
from chatrooms.tables.reads.labels import reference_label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.refusals import ROWS_NAMED, rows_refusal
from chatrooms.tables.schema import ddl
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue, ColumnType, ValueRules
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from chatrooms.tables.schema.column_types.choices import split_options
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_NAME, MAX_OPTIONS, ColumnPatch, Notation
from chatrooms.tables.sql import execute, fetch_all, fetch_batch

_BATCH = 5000
_TEXT = COLUMN_TYPES["text"]


@dataclass(frozen=True)
class Conversion:
    access: RoomAccess
    before: Snapshot
    after: Snapshot
    table_id: str
    column_id: str
    patch: ColumnPatch
    values_sql: str | None = None

    @property
    def table(self) -> SnapshotTable:
        return self.after.table(self.table_id)

    @property
    def old(self) -> SnapshotColumn:
        return self.before.table(self.table_id).column(self.column_id)

    @property
    def new(self) -> SnapshotColumn:
        return self.table.column(self.column_id)

    @property
    def changes_values(self) -> bool:
        old, new = self.old, self.new
        retyped = (old.type, old.scale, old.link_table_id) != (new.type, new.scale, new.link_table_id)
        return retyped or bool(self.values_sql or (new.options and self.patch.rename_options))

    def convert(self) -> None:
        """The column's constraints have been dropped."""
        table, old, new = self.table, self.old, self.new
        if self.values_sql:
            storage = new.kind.storage(new.rules) if new.kind.stored else "text"
            execute(f"CREATE TEMP TABLE converted AS SELECT id, value::{storage} FROM ({self.values_sql}) given")
        else:
            self._stage()
        if not new.kind.stored:
            ddl.drop_storage(table, old)
        else:
            if old.kind.stored:
                indexes.drop_indexes(table, old)
                ddl.alter_column(table, old.id, "DROP DEFAULT")
            else:
                execute(f"ALTER TABLE {table.relation} ADD COLUMN {new.id} text")
            self._rewrite()
            ddl.number_records(table, new)
        execute("DROP TABLE pg_temp.converted")

    def _stage(self) -> None:
        new = self.new
        by_name = new.kind.shown_by_name
        kind = _TEXT if by_name or not new.kind.stored else new.kind
        rules = replace(new.rules, exact=True)
        execute(f"CREATE TEMP TABLE converted (id bigint, value {kind.storage(rules)})")
        failures: list[tuple[int, str]] = []
        failed, first_error, read = 0, None, self._reader(rules)
        for batch in _texts(self.access, self.before, self.table, self.old):
            with connection.cursor() as cursor, cursor.copy("COPY converted FROM STDIN") as copy:
                for record_id, text in batch:
                    try:
                        value = text.strip() if by_name else read(text)
                        copy.write_row((record_id, value))
                    except BadValue as error:
                        failed += 1
                        first_error = first_error or error
                        if failed <= ROWS_NAMED:
                            failures.append((record_id, text))
        if first_error:
            raise _refusal(new, first_error, failures, failed)
        if by_name:
            self._match_names()

    def _reader(self, rules: ValueRules) -> Callable[[str], Any]:
        as_written = _written_reader(self.access, self.before, self.old, self.new.kind, rules, self.patch)
        return as_written or partial(self._read, rules=rules)

    def _read(self, text: str, rules: ValueRules) -> Any:
        if not self.new.kind.writable or "attachment" in (self.old.type, self.new.type):
            raise BadValue(_("would lose this value"))
        return read_renamed(self.new.kind, text, rules, self.patch.rename_options)

    def _match_names(self) -> None:
        """Replaces each staged name by the one record or user that has it."""
        candidates, source = names_sql(Reader(self.access, self.before).careful, self.new, self.patch.key)
        execute(
            "CREATE TEMP TABLE matched AS SELECT c.id, c.value AS name, k.ids[1] AS value,"
            " cardinality(k.ids) AS matches FROM converted c LEFT JOIN"
            f" (SELECT name, array_agg(DISTINCT id) AS ids FROM ({candidates}) k GROUP BY name) k"
            " ON k.name = c.value WHERE c.value <> '';"
            " DROP TABLE pg_temp.converted; ALTER TABLE pg_temp.matched RENAME TO converted"
        )
        found = fetch_all(
            "SELECT id, name, count(*) OVER () FROM converted"
            f" WHERE matches IS DISTINCT FROM 1 ORDER BY id LIMIT {ROWS_NAMED}"
        )
        if found:
            reason = _("{column} must match exactly one {source}.").format(column=self.new.name, source=source)
            raise rows_refusal(reason, [row[:2] for row in found], found[0][2])

    def _rewrite(self) -> None:
        # USING takes no subquery, but it does take a function.
        storage_type = self.new.kind.storage(self.new.rules)
        execute(
            "CREATE INDEX ON converted (id); ANALYZE converted;"
            f" CREATE FUNCTION pg_temp.converted_value(bigint) RETURNS {storage_type}"
            " LANGUAGE sql STABLE AS 'SELECT value FROM pg_temp.converted WHERE id = $1'"
        )
        using = f"TYPE {storage_type} USING pg_temp.converted_value(id)"
        ddl.alter_column(self.table, self.column_id, using)
        execute(f"DROP FUNCTION pg_temp.converted_value; ANALYZE {self.table.relation}")


def _refusal(column: SnapshotColumn, error: BadValue, failures: list[tuple[int, str]], count: int) -> Exception:
    if not (isinstance(error, Ambiguous) and error.parameter in Notation.model_fields):
        return rows_refusal(error.about(column.name), failures, count)
    reason = _("{column} {doubt}. Say how the values are written.").format(column=column.name, doubt=error)
    refusal = rows_refusal(reason, failures, count)
    refusal.extra |= {"parameter": error.parameter, "choices": list(error.meanings)}
    return refusal


def options_in_use(
    access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, column: SnapshotColumn, kind: ColumnType
) -> list[str]:
    """The options for a column that becomes a select without being given any."""
    options: dict[str, None] = {}
    for batch in _texts(access, snapshot, table, column):
        for _record_id, text in batch:
            named = _options_named(kind, text)
            options |= {option: None for option in named if 0 < len(option) <= MAX_NAME}
        if len(options) > MAX_OPTIONS:
            raise INVALID_COLUMN(
                _("{column} has more than {limit} different values.").format(column=column.name, limit=MAX_OPTIONS)
            )
    return list(options)


def converted_default(
    access: RoomAccess,
    snapshot: Snapshot,
    old: SnapshotColumn,
    kind: ColumnType,
    settings: Mapping[str, Any],
    patch: ColumnPatch,
) -> Any:
    """The old default in the new type, or None when it has no such form."""
    scale = DEFAULT_SCALE if settings.get("scale") is None else settings["scale"]
    rules = ValueRules(scale, tuple(settings.get("options") or ()), old.time_zone, exact=True)
    try:
        text = old.kind.to_text(old.kind.read(old.default, old.rules), old.rules)
        read = _written_reader(access, snapshot, old, kind, rules, patch)
        return kind.to_json(read(text) if read else read_renamed(kind, text, rules, patch.rename_options), rules)
    except BadValue:
        return None


def _written_reader(
    access: RoomAccess, snapshot: Snapshot, old: SnapshotColumn, kind: ColumnType, rules: ValueRules, patch: ColumnPatch
) -> Callable[[str], Any] | None:
    """For text that becomes numbers or dates. The records and the default share one notation."""
    shown = value_kind(snapshot, old)
    if not (kind.is_ordered and (shown.is_text or shown.is_single_choice)):
        return None
    table = snapshot.table(snapshot.columns_by_id[old.id][0].id)
    batches = ([text for _id, text in batch] for batch in _texts(access, snapshot, table, old))
    return column_reader(kind, rules, chain(batches, [[str(old.default)]] if old.default else []), patch)


def _options_named(kind: ColumnType, text: str) -> list[str]:
    try:
        return split_options(text) if kind.is_list else [text.strip()]
    except BadValue:
        return []  # Converting the value then refuses it, with its record.


def read_renamed(kind: ColumnType, text: str, rules: ValueRules, renamed: Mapping[str, str]) -> Any:
    if renamed and rules.options and text.strip():
        options = [renamed.get(option, option) for option in _options_named(kind, text)]
        return kind.read(options if kind.is_list else options[0], rules)
    return kind.read_text(text, rules)


def _texts(
    access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, column: SnapshotColumn
) -> Iterator[list[tuple[int, str]]]:
    """Each record's value as text, a batch at a time. Empty values are left out."""
    sql, kind = _source(access, snapshot, table, column)
    values, last = f"SELECT {sql} AS item, t.id AS key FROM {table.relation} t", 0
    while batch := fetch_batch(f"{values} WHERE t.id > {last} ORDER BY t.id LIMIT {_BATCH}")[0]:
        last = batch[-1][1]
        yield [(id_, kind.to_text(value, column.rules)) for value, id_ in batch if value is not None]


def _source(
    access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, column: SnapshotColumn
) -> tuple[str, ColumnType]:
    reader = Reader(access, snapshot).careful
    reader.require_open([(table.id, column.id)])
    value = reader.column(column.id).value
    if column.link_table_id:
        permissions.require_read(access, snapshot.table(column.link_table_id))
    whole = compiled_column(snapshot, column.id)
    if reader.ruled_ids & {*whole.usage.all_tables, column.link_table_id}:
        # Some values may be hidden from the caller, and converting them would either reveal them or lose them.
        raise FORBIDDEN(_("Column {column} reaches a table that you do not manage.").format(column=column.name))
    if label := reference_label_sql(reader, value):
        return label, _TEXT
    shown = value_kind(snapshot, column)
    if shown.is_list and not shown.has_options:
        return to_text(value, snapshot.time_zone), _TEXT
    if column.is_computed:
        return f"({to_json(value, snapshot.time_zone)}) #>> '{{}}'", _TEXT
    return value.sql, column.kind
