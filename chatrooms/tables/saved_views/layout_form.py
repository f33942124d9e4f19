"""The part of a dialog that says how a view of records is drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.merging import Part
from chatrooms.core.web.pages import FieldErrors
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.saved_views.layouts import hooks
from chatrooms.tables.saved_views.layouts.storing import CAN_PLACE_BY, Commands, Stored, fixed_lanes
from chatrooms.tables.saved_views.models import ICONS
from chatrooms.tables.saved_views.schemas import MAX_CARD_FIELDS

KINDS = {"grid": _("Grid"), "board": _("Board"), "calendar": _("Calendar")}
_USUAL, _NEVER = "", "never"
_MOST_LANES = 30


@dataclass(frozen=True)
class LayoutForm:
    sheet: Sheet
    chosen: Stored
    """The choices so far, in the form of a stored layout. They may be incomplete."""

    @classmethod
    def read(cls, sheet: Sheet, given: QueryDict) -> "LayoutForm":
        moves = zip(given.getlist("lane"), given.getlist("move"), strict=False)
        chosen = {
            "kind": given.get("kind") if given.get("kind") in KINDS else "grid",
            "by": given.get("by"),
            "until": given.get("until"),
            "fields": given.getlist("fields"),
            "moves": {lane: None if move == _NEVER else move for lane, move in moves if move != _USUAL},
        }
        return cls(sheet, chosen)

    @property
    def kind(self) -> str:
        return str(self.chosen["kind"])

    @property
    def kinds(self) -> list[tuple[str, Any, str]]:
        return [(kind, label, ICONS[kind]) for kind, label in KINDS.items()]

    @cached_property
    def placing(self) -> list[Field]:
        """The columns that could place a card. A choice makes the best board, so those come first."""
        fields = filter(CAN_PLACE_BY[self.kind], self.sheet.fields.values()) if self.kind != "grid" else ()
        return sorted(fields, key=lambda field: not field.kind.is_single_choice)

    @property
    def by(self) -> Field | None:
        return next((each for each in self.placing if each.id == self.chosen.get("by")), next(iter(self.placing), None))

    @property
    def ends(self) -> list[Field]:
        return [each for each in self.placing if each != self.by] if self.kind == "calendar" else []

    @cached_property
    def commands(self) -> dict[str, str]:
        """Those that could move a card, and any that the view names though this person cannot see it."""
        access, named = self.sheet.access, filter(None, self.chosen.get("moves", {}).values())
        unseen = dict.fromkeys(named, str(_("A command that was deleted, or that you may not see")))
        return unseen | hooks.record_commands(access, self.sheet.table.id)

    @property
    def moves(self) -> list[tuple[str, str, str]]:
        """Each lane's key and name, and what is chosen for it."""
        if self.by is None:
            return []
        moves = self.chosen.get("moves", {})
        names = {"true": _("Yes"), "false": _("No")} if self.by.kind.is_boolean else {}
        lanes = [each for at, each in enumerate(fixed_lanes(self.by)) if at < _MOST_LANES or each in moves]
        return [
            (lane, str(names.get(lane, lane)), moves.get(lane, _USUAL) or (_NEVER if lane in moves else _USUAL))
            for lane in ("*", *lanes)
        ]

    @property
    def state(self) -> dict[str, Any]:
        """The form's state. It has every key, so that two states can be merged."""
        chosen, by = self.chosen, self.by
        return {
            "kind": self.kind,
            "by": by and by.id,
            "until": next((each.id for each in self.ends if each.id == chosen.get("until")), None),
            "fields": [each for each in chosen.get("fields") or () if by and each in self.sheet.fields],
            "moves": {lane: chosen["moves"][lane] for lane, _name, move in self.moves if move != _USUAL},
        }

    @property
    def parts(self) -> dict[str, Part]:
        def column(id_: str | None) -> str:
            return self.sheet.fields[id_].name if id_ in self.sheet.fields else ""

        def moves(chosen: dict[str, str | None]) -> str:
            names = Commands(self.sheet.access).names
            return "\n".join(f"{lane}: {names.get(id_ or '', _('Not allowed'))}" for lane, id_ in chosen.items())

        return {
            "kind": Part(_("Show as"), show=lambda kind: str(KINDS[kind])),
            "by": Part(_("Column"), show=column),
            "until": Part(_("Ends on"), show=column),
            "fields": Part(_("Show on each card"), "members"),
            "moves": Part(_("Moving a card"), show=moves),
        }

    def layout(self, grid_state: str) -> dict[str, Any]:
        """As `Layout` takes it."""
        state = self.state
        if self.kind == "grid":
            return {"kind": "grid", "state": grid_state}
        if self.by is None:
            raise FieldErrors({"kind": str(_("This table has no column that could place the cards."))})
        if len(state["fields"]) > MAX_CARD_FIELDS:
            raise FieldErrors({"fields": _("A card shows at most {limit} columns.").format(limit=MAX_CARD_FIELDS)})
        return state | {"fields": state["fields"] or None}
