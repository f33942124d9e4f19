"""The order of autonumbers."""

from dataclasses import replace

from chatrooms.expressions import Term, types
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import Snapshot


def as_numbered(snapshot: Snapshot, value: Term, alias: str) -> Term:
    """An autonumber sorts by its record's id: as text, 10 would come before 9."""
    if value.hop:
        return replace(value.hop, value=as_numbered(snapshot, value.hop.value, value.hop.alias)).term
    if not value.column or not COLUMN_TYPES[snapshot.columns_by_id[value.column[1]][1].type].numbered:
        return value
    if value.sql == f"{alias}.{value.column[1]}":
        return _id_of(alias)
    # A rule may hide the cell, so the number is taken from the value as it is shown.
    return Term(f"substring({value.sql} FROM '[0-9]+\\Z')::numeric", types.DECIMAL)


def _id_of(alias: str) -> Term:
    return Term(f"{alias}.id", types.INTEGER, True)
