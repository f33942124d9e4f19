"""A saved view of records, opened for one person in the state that its address gives."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.http import QueryDict
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.cards.board import Board
from chatrooms.tables.saved_views.cards.calendar import Calendar
from chatrooms.tables.saved_views.cards.deck import Deck
from chatrooms.tables.saved_views.layouts.state import state_of
from chatrooms.tables.saved_views.layouts.storing import Stored, require_drawable
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import can_edit
from chatrooms.tables.saved_views.saving import layout_of, runnable_query

_DECKS: dict[str, type[Deck]] = {"board": Board, "calendar": Calendar}


@dataclass(frozen=True)
class Opened:
    saved: SavedView
    layout: Stored
    as_saved: View
    given: QueryDict

    @classmethod
    def of(cls, reader: Reader, saved: SavedView, given: QueryDict) -> "Opened":
        """Refuses a view that this person cannot run, unless they may change it and the address has other filters."""
        layout, sheet = layout_of(saved), Sheet.seen_by(reader, saved.table_id)
        require_drawable(sheet, layout)
        try:
            as_saved = state_of(sheet, runnable_query(reader, saved), layout)
        except Refusal:
            if "view" not in given or not can_edit(reader.access, saved):
                raise
            as_saved = replace(state_of(sheet, {}, layout), formula="false")
        return cls(saved, layout, replace(as_saved, saved_id=str(saved.id)), given)

    @cached_property
    def view(self) -> View:
        """An address with `view` holds the whole state, so that one with no filter differs from the saved one."""
        return View.read(self.as_saved.sheet, self.given) if "view" in self.given else self.as_saved

    @cached_property
    def deck(self) -> Deck:
        if self.layout["kind"] not in _DECKS:
            raise NOT_FOUND(_("This view is not a board or a calendar."))
        return _DECKS[self.layout["kind"]](self.view, self.layout, self.given)

    @property
    def context(self) -> dict[str, object]:
        """For `saved_views/cards.html`."""
        return {"saved": self.saved, "deck": self.deck, "view": self.view, "sheet": self.view.sheet}
