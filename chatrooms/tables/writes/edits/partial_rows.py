"""Staged rows that each give only some of the stage's columns, and may expect their record's version."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import STALE_VERSION
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_row
from chatrooms.tables.writes.edits.proposals import match_sql

DEFINITIONS = ", omitted text, expected_version bigint"
"""The stage's last columns. `omitted` has a digit for each staged column, which is 1 if the row left it out."""


def staged_cells(values: Mapping[str, Any], defaults: Mapping[str, Any], version: int | None = None) -> list[Any]:
    """A cell that is left out holds its default, which is right for a new record."""
    omitted = None if len(values) == len(defaults) else "".join("0" if each in values else "1" for each in defaults)
    return [*map(values.get, defaults, defaults.values()), omitted, version]


def keep_omitted(
    reader: Reader, table: SnapshotTable, stage: str, columns: Sequence[SnapshotColumn], keys: Sequence[str]
) -> None:
    """Fills the cells that a row left out from its record as it reads, so that they count as unchanged."""
    kept = ", ".join(
        f"{column.id} = CASE WHEN substr(omitted, {place}, 1) = '1' "
        f"THEN {reader.stored_cell(column, 'live')} ELSE staged.{column.id} END"
        for place, column in enumerate(columns, start=1)
    )
    if kept:
        matching = f"FROM {reader.source(table)} live WHERE omitted IS NOT NULL AND {match_sql(reader, table, keys)}"
        execute(f"UPDATE {stage} staged SET {kept} {matching}")


def refuse_stale_version(reader: Reader, table: SnapshotTable, stage: str) -> None:
    stale = fetch_row(
        f"SELECT position, live.version FROM {stage} staged JOIN {reader.source(table)} live USING (id) "
        "WHERE live.version <> expected_version ORDER BY position LIMIT 1"
    )
    if stale:
        raise STALE_VERSION(_("This record has changed since you read it."), row=stale[0], version=stale[1])
