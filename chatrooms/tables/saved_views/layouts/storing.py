"""A layout as it is stored, by ids, and as each person is told of it, by the names that they may see."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import did_you_mean
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.saved_views.layouts import hooks
from chatrooms.tables.saved_views.layouts.state import arrangement, can_sort_by
from chatrooms.tables.saved_views.schemas import Layout

Stored = dict[str, Any]

CAN_PLACE_BY: dict[str, Callable[[Field], bool]] = {
    "board": lambda field: field.kind.is_single_choice or field.kind.is_boolean or field.kind.shown_by_name,
    "calendar": lambda field: field.kind.has_date,
}
_QUERY_KEYS = {"from", "where", "search", "order_by"}


class Commands:
    """The commands that one person can name. They are read once, and only if asked for."""

    def __init__(self, access: RoomAccess) -> None:
        self.access = access
        self.taking = cache(partial(hooks.record_commands, access))

    @cached_property
    def names(self) -> Mapping[str, str]:
        return hooks.command_names(self.access)


def fixed_lanes(field: Field) -> tuple[str, ...]:
    """The values that a board has lanes for whatever the records hold."""
    return ("false", "true") if field.kind.is_boolean else field.column.options if field.kind.is_single_choice else ()


def placing_field(sheet: Sheet, layout: Stored, key: str = "by") -> Field | None:
    """None if the column is gone, hidden, or now of a type that does not fit."""
    field = sheet.fields.get(layout.get(key) or "")
    return field if field and CAN_PLACE_BY[layout["kind"]](field) else None


def require_drawable(sheet: Sheet, layout: Stored) -> None:
    if layout["kind"] == "grid" or placing_field(sheet, layout):
        return
    if layout["by"] not in sheet.fields:
        raise NOT_FOUND(_("Column not found."))
    raise _unfit(layout["kind"], sheet.fields[layout["by"]], "by")


def require_listing(sheet: Sheet, query: Mapping[str, Any]) -> None:
    if not (isinstance(query["from"], str) and _QUERY_KEYS.issuperset(query)):
        message = _("A grid, board or calendar shows a table’s records: its query takes only {keys}.")
        raise INVALID_REQUEST(message.format(keys="from, where, search, order_by"), path="query")
    if not all(can_sort_by(sheet, term) for term in query.get("order_by") or ()):
        raise INVALID_REQUEST(_("A grid, board or calendar sorts by its table’s own columns."), path="query.order_by")


def stored_layout(sheet: Sheet, layout: Layout, earlier: Stored | None) -> Stored:
    if layout.kind == "grid":
        return {"kind": "grid", "state": arrangement(sheet, layout.state)}
    by = _placing(sheet, layout.kind, layout.by or "", "by")
    stored: Stored = {"kind": layout.kind, "by": by.id}
    if layout.until and (until := _placing(sheet, layout.kind, layout.until, "until")) != by:
        stored["until"] = until.id
    if layout.fields is not None:
        stored["fields"] = list(dict.fromkeys(_field(sheet, name, "fields").id for name in layout.fields))
    commands, before = Commands(sheet.access), (earlier or {}).get("moves", {})
    for lane in layout.moves.keys() - {"*", *fixed_lanes(by)}:
        message = _("{lane} is not an option of {column}. Use * for every move.").format(lane=lane, column=by.name)
        raise INVALID_REQUEST(message, path="layout.moves")
    moves = {lane: _command_id(sheet, commands, name, before.get(lane)) for lane, name in layout.moves.items()}
    return stored | ({"moves": moves} if moves else {})


def shown_layout(sheet: Sheet, stored: Stored, commands: Commands) -> Layout:
    """Columns that the person cannot see are left out, and a command that they cannot see is null."""
    if stored["kind"] == "grid":
        return Layout(kind="grid", state=arrangement(sheet, stored["state"]))
    by, until = sheet.fields[stored["by"]], placing_field(sheet, stored, "until")
    fields = [sheet.fields[id_].key for id_ in stored.get("fields", ()) if id_ in sheet.fields]
    moves = ((lane, id_) for lane, id_ in stored.get("moves", {}).items() if lane in ("*", *fixed_lanes(by)))
    return Layout(
        kind=stored["kind"],
        by=by.key,
        until=until.key if until else None,
        fields=fields if "fields" in stored else None,
        moves={lane: id_ and commands.names.get(id_) for lane, id_ in moves},
    )


def _field(sheet: Sheet, name: str, key: str) -> Field:
    try:
        field = sheet.fields[sheet.table.named_column(name).id]
    except Refusal as refusal:
        raise INVALID_REQUEST(refusal.message, path=f"layout.{key}") from None
    sheet.reader.require_open([(sheet.table.id, field.id)])
    return field


def _placing(sheet: Sheet, kind: str, name: str, key: str) -> Field:
    field = _field(sheet, name, key)
    if not CAN_PLACE_BY[kind](field):
        raise _unfit(kind, field, key)
    return field


def _unfit(kind: str, field: Field, key: str) -> Refusal:
    if kind == "board":
        message = _("A board needs a single choice, checkbox, person or link, and {column} is none of those.")
    else:
        message = _("A calendar needs a date, and {column} is not one.")
    return INVALID_REQUEST(message.format(column=field.name), path=f"layout.{key}")


def _command_id(sheet: Sheet, commands: Commands, name: str | None, earlier: str | None) -> str | None:
    if name is None or name == earlier:
        # A command that the editor cannot see was shown to them as null, so null is no wish to remove it.
        return earlier if earlier and (name or earlier not in commands.names) else None
    found = next((id_ for id_, own in commands.names.items() if name in (id_, own)), None)
    if found is None:
        said = [_("There is no command named {name}.").format(name=name), did_you_mean(name, commands.names.values())]
        raise INVALID_REQUEST(" ".join(filter(None, said)), path="layout.moves")
    if found not in commands.taking(sheet.table.id):
        message = _("The command {name} has no input for a record of {table}, so it cannot move one.")
        raise INVALID_REQUEST(message.format(name=commands.names[found], table=sheet.table.name), path="layout.moves")
    return found
