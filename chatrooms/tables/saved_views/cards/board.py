"""A lane for each value of one column."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.expressions import text_literal
from chatrooms.tables.pages.cells import Record, colour_of
from chatrooms.tables.pages.controls import read_texts
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.results.running import run_query
from chatrooms.tables.saved_views.cards.deck import NOWHERE, Deck, Lane

MOST_LANES = 50


class Board(Deck):
    template = "saved_views/board.html"
    first_cards = 30
    usual_facts = 3

    def empty_lanes(self) -> list[Lane]:
        cell = f"$row.{self.by.id}"
        if self.by.kind.is_boolean:
            return [Lane("false", _("No"), f"not coalesce({cell}, false)"), Lane("true", _("Yes"), cell)]
        nowhere = Lane(NOWHERE, _("No {column}").format(column=self.by.name), f"is_empty({cell})")
        return [nowhere, *self._valued[:MOST_LANES]]

    @property
    def shown_lanes(self) -> list[Lane]:
        """With no cards, the lane for an empty value goes last. A required column then has none."""
        lanes = [lane for lane in self.lanes if lane.key != NOWHERE or lane.count]
        return lanes if self.by.column.required or len(lanes) == len(self.lanes) else [*lanes, self.lanes[0]]

    @property
    def has_more_lanes(self) -> bool:
        return not self.by.kind.is_boolean and len(self._valued) > MOST_LANES

    def keys_of(self, record: Record, keys: Iterable[str]) -> Iterable[str]:
        key = self.place_of(record) or ("false" if self.by.kind.is_boolean else NOWHERE)
        return [key] if key in keys else []

    def moved(self, record: Record, source: str, target: str) -> list[tuple[Field, Any]]:
        return [(self.by, read_texts(self.sheet, {self.by.id: [target]})[self.by.id])]

    @cached_property
    def _valued(self) -> list[Lane]:
        """Every option, or the people or linked records that some record has."""
        by, cell = self.by, f"$row.{self.by.id}"
        if not by.kind.shown_by_name:
            return [
                Lane(each, each, f"{cell} = {text_literal(each)}", colour_of(by, each)) for each in by.column.options
            ]
        matching = {key: text for key, text in self.matching(f"not is_empty({cell})").items() if text.strip()}
        query = {"from": self.sheet.table.id, **matching, "group_by": [{"name": "Lane", "value": cell}]}
        result = run_query(self.sheet.access, query | {"order_by": ["Lane"], "limit": MOST_LANES + 1}, labels=True)
        return [
            Lane(str(id_), label or f"#{id_}", f"{cell}.id = {text_literal(id_) if by.kind.holds_user else id_}")
            for (id_,), (label,) in zip(result.rows, result.labels or (), strict=True)
        ]
