"""Why a query cannot be shown, in words that tell a person nothing that is hidden from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import for_reader
from chatrooms.tables.charts.addresses import digest_of
from chatrooms.tables.reads.descriptions import list_deleted
from chatrooms.tables.schemas import DeletedOut

_OUT_OF_REACH = {"unknown_table", "unknown_column", "unknown_group", "forbidden"}


@dataclass(frozen=True)
class Unshown:
    title: str
    refusal: Refusal
    deleted: Sequence[DeletedOut] = ()
    """The tables and columns that it needs, and that this person could restore."""

    @classmethod
    def of(cls, access: RoomAccess, query: Mapping[str, Any], refusal: Refusal, title: str = "") -> "Unshown":
        return cls(title, refusal, deleted_in(access, query) if _is_out_of_reach(refusal) else ())

    @property
    def is_out_of_reach(self) -> bool:
        return _is_out_of_reach(self.refusal)

    @property
    def problem(self) -> str:
        """To anyone who cannot restore it, what is deleted and what is hidden read alike, and neither is named."""
        if self.deleted:
            return " ".join(map(_deletion, self.deleted))
        if self.is_out_of_reach:
            return _("This uses a table or column that was deleted, or that you may not see.")
        return self.cause

    @property
    def cause(self) -> str:
        """For someone who has just written the query."""
        first = (self.refusal.extra.get("errors") or [{"message": self.refusal.message}])[0]
        return " ".join(for_reader(text) for text in (first["message"], first.get("hint")) if text)

    @property
    def digest(self) -> str:
        return digest_of([self.title, self.is_out_of_reach, [each.name for each in self.deleted]])


def deleted_in(access: RoomAccess, stored: object) -> list[DeletedOut]:
    """What this JSON names by id, of all that the person could restore."""
    text = json.dumps_text(stored)
    return [each for each in list_deleted(access) if (each.column_id or each.table_id) in text]


def _deletion(deleted: DeletedOut) -> str:
    if deleted.column_id:
        said = _("This uses the column {column} of {table}, which was deleted.")
        return said.format(column=deleted.name, table=deleted.table_name)
    return _("This uses the table {table}, which was deleted.").format(table=deleted.name)


def _is_out_of_reach(refusal: Refusal) -> bool:
    faults = refusal.extra.get("errors") or ()
    return refusal.kind in (FORBIDDEN, NOT_FOUND) or any(fault.get("error") in _OUT_OF_REACH for fault in faults)
