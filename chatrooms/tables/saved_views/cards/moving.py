"""Moving a card. It is an ordinary edit, or a run of the command that the view names, so every rule holds."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, STALE_VERSION
from chatrooms.core.web.pages import done
from chatrooms.tables.locks import busy
from chatrooms.tables.pages.answers import CHANGED
from chatrooms.tables.pages.cells import Record
from chatrooms.tables.reads.records import get_record
from chatrooms.tables.saved_views.cards.deck import Deck
from chatrooms.tables.saved_views.cards.waiting import move_key, waiting_ids
from chatrooms.tables.saved_views.layouts import hooks
from chatrooms.tables.writes.edits.records import Written, update_record
from chatrooms.tables.writes.permissions import find_run
from chatrooms.tables.writes.schemas import RunResult
from chatrooms.tables.writes.undo.undoing import can_undo

_ATTEMPTS = 10


def move_card(request: HttpRequest, deck: Deck, record_id: int, place: str, source: str, target: str) -> HttpResponse:
    """`place` is what the card showed in its placing column. `source` and `target` are lanes."""
    access, table_id = deck.sheet.access, deck.sheet.table.id
    is_named, command_id = deck.command_for(target)
    names = hooks.command_names(access) if command_id else {}
    if is_named and command_id not in names:
        raise FORBIDDEN(_("This view does not let you move a card there."))
    if record_id in waiting_ids(access, table_id):
        raise STALE_VERSION(_("Your earlier move of this card still waits for approval."))
    for _attempt in range(_ATTEMPTS):
        record = _still_at(deck, record_id, place)
        values, key = deck.moved(record, source, target), move_key(table_id, record_id)
        if command_id:
            ran = hooks.run_move(request, access, hooks.CommandMove(command_id, table_id, record_id, values, key))
            if isinstance(ran, HttpResponse):
                return ran
            return _answer(deck, ran, _("Ran {0}").format(names[command_id]))
        cells, version = {field.id: value for field, value in values}, record["version"]
        try:
            written = update_record(
                access, table_id, record_id, cells, expected_version=version, idempotency_key=key, source="page"
            )
        except Refusal as refusal:
            # A change to another of the record's cells is no reason to refuse.
            if refusal.kind != STALE_VERSION:
                raise
        else:
            return _answer(deck, written, _("Moved"))
    raise busy()


def _still_at(deck: Deck, record_id: int, place: str) -> Record:
    record: Record = json.loads(get_record(deck.sheet.access, deck.sheet.table.id, record_id))
    if deck.place_of(record) != place:
        raise STALE_VERSION(_("This card was moved meanwhile. Look at where it is now, and try again."))
    return record


def _answer(deck: Deck, run: Written | RunResult, message: str) -> HttpResponse:
    if run.status != "succeeded":
        return done(_("Sent for approval. The card moves once it is approved."), event=CHANGED)
    response = done(message, event=CHANGED)
    if run.run_id:
        response["X-Run-Id"] = str(run.run_id)
        # A command may change what its runner could not change back.
        access = deck.sheet.access
        if can_undo(access, deck.sheet.snapshot, find_run(access, run.run_id)):
            response["X-Can-Undo"] = "true"
    return response
