"""The `values` of a writing step, and the INSERT and UPDATE that they become."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.expressions import WHOLE_DATA, Compiled, from_json, types
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from commands.language.compiling.advice import SnapshotUse, Write
from commands.language.compiling.context import Site
from commands.language.inputs.binding import json_literal

_EMPTY_LITERALS = (None, "null", "''")


@dataclass(frozen=True)
class Assignment:
    column: SnapshotColumn
    compiled: Compiled
    site: Site
    sql: str
    given_sql: str | None
    """Set when the value is an optional input: leaving that out leaves the column alone."""

    def or_else(self, kept_sql: str) -> str:
        return f"CASE WHEN {self.given_sql} THEN {self.sql} ELSE {kept_sql} END" if self.given_sql else self.sql

    def or_default(self) -> str:
        column = self.column
        default = column.kind.to_json(column.kind.read(column.default, column.rules), column.rules)
        return self.sql if default is None else self.or_else(from_json(json_literal(default), self.compiled.type))


def compile_values(site: Site, table: SnapshotTable | None, values: Mapping[str, Any]) -> list[Assignment]:
    assignments: dict[str, Assignment] = {}
    for key, source in values.items():
        place = site.at("values", key)
        column = place.column(table, key) if table else None
        compiled = place.value(source, column)
        if not (table and column):
            continue
        if column.id in assignments:
            place.error("duplicate_column", _("{column} is given twice, by name and by id.").format(column=column.name))
        if column.required and source in _EMPTY_LITERALS:
            place.error("missing_value", _("{column} is required, so it cannot be emptied.").format(column=column.name))
        _check_file_sources(place, table, column, compiled)
        site.frame.stored_keys[place.location] = column.id
        assignments[column.id] = Assignment(column, compiled, place, compiled.sql, place.was_given(compiled))
    return list(assignments.values())


def _check_file_sources(site: Site, table: SnapshotTable, column: SnapshotColumn, compiled: Compiled) -> None:
    target = (table.id, column.id)
    sources = compiled.type.sources if isinstance(compiled.type, types.AttachmentType) else frozenset()
    for source in sorted(sources - {target}):
        if (source, target) not in site.frame.grants:
            origin, held_in = site.function.snapshot.columns_by_id[source[1]]
            site.error(
                "attachment_copy_not_granted",
                _("This copies files from {origin}.{held_in} to {table}.{column}.").format(
                    origin=origin.name, held_in=held_in.name, table=table.name, column=column.name
                ),
                _("Allow it in definition.attachment_copies, with {from: {table, column}, to: {table, column}}."),
            )


def require_complete(site: Site, table: SnapshotTable, values: Mapping[str, Any], found: Sequence[Assignment]) -> None:
    """A new row needs each required column that has no default."""
    given = {each.column.id for each in found}
    columns = site.visible(table).columns
    needed = [column for column in columns if column.required and column.is_writable and column.default is None]
    missing = [column.name for column in needed if column.id not in given]
    # A misspelt column is probably the missing one, and has its own error.
    if len(missing) > len(values) - len(found):
        site.at("values").error(
            "missing_value",
            _("A new record of {table} needs: {names}.").format(table=table.name, names=", ".join(missing)),
        )
    for each in found:
        if each.column in needed and each.given_sql and each.compiled.reference:
            message = _("{column} is required, but '{input}' may be left out.").format(
                column=each.column.name, input=each.compiled.reference[-1]
            )
            each.site.advise("optional_into_required", message, _("Make it required, or give it a default."))


def insert_sql(site: Site, table: SnapshotTable, assignments: Sequence[Assignment]) -> str:
    """Emits the counting of autonumbers, so emit the result next."""
    site.function.writes.add(table.id)
    values = {each.column.id: each.or_default() for each in assignments}
    values |= {each.id: site.function.take_number(each) for each in table.columns if each.kind.numbered}
    listed = f"({', '.join(values)}) VALUES ({', '.join(values.values())})" if values else "DEFAULT VALUES"
    return f"INSERT INTO {WHOLE_DATA.source(table)} AS t {listed}"


def update_sql(site: Site, table: SnapshotTable, assignments: Sequence[Assignment]) -> str:
    """Up to its WHERE."""
    site.function.writes.add(table.id)
    site.function.updated.update((table.id, each.column.id) for each in assignments)
    _note_write(site, table, assignments)
    changes = [f"{each.column.id} = {each.or_else(f't.{each.column.id}')}" for each in assignments]
    return f"UPDATE {WHOLE_DATA.source(table)} t SET {', '.join([*changes, 'version = t.version + 1'])}"


def _note_write(site: Site, table: SnapshotTable, assignments: Sequence[Assignment]) -> None:
    ledger = site.frame.ledger
    for each in assignments:
        for name, *path in sorted(each.compiled.usage.references):
            binding = site.names.get(name)
            if binding and path and binding.value.type == table.row_type and not binding.settable:
                ledger.snapshot_uses.append(SnapshotUse(binding, path[0], len(ledger.writes), each.site.location))
    ledger.writes.append(Write(table, frozenset(each.column.id for each in assignments), site.location, site.loops))
