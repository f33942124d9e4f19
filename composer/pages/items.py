"""An answer, card or import in a conversation, shown with the reader's present rights."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page, toast
from chatrooms.tables.charts.showing import show_result
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.writes.pages.undoing import shows_conflicts
from chatrooms.tables.writes.runs.listing import get_run
from chatrooms.tables.writes.undo.undoing import undo_run
from commands.authoring.catalog import get_command
from commands.plans.history.listing import get_entry
from composer.pages.cards import waiting_card
from composer.pages.labels import UNDOING, title_of
from composer.pages.shortcuts import shortcuts_to
from composer.threads.items import Answer, Card, Imported
from composer.transcript import Transcript
from composer.workflows.pages import runs as workflow_runs

SHOWN_EFFECTS = 10


@dataclass(frozen=True)
class Placed:
    id: str
    item: Answer | Card | Imported
    is_live: bool = False
    """A page follows one workflow run: the one that the conversation started last."""
    undos: int = 0
    """How many undos were approved in the conversation. Any of them may have been of this."""

    @property
    def title(self) -> str:
        return "" if isinstance(self.item, Imported) else title_of(self.item)

    @property
    def version(self) -> list[object]:
        card = [self.item.approval_id, self.item.state] if isinstance(self.item, Card) else []
        return [self.id, self.is_live, self.undos, *card]


def items_of(thread: Transcript) -> list[Placed]:
    items = [item for entry in thread.entries for item in entry.items]
    started = [item for item in items if isinstance(item, Card) and item.workflow_run_id]
    undos = sum(isinstance(item, Card) and item.state == "applied" and item.action in UNDOING for item in items)
    placed = []
    for item in items:
        match item:
            case Answer():
                placed.append(Placed(f"answer-{item.id}", item))
            case Card(run_id=None, plan_id=None):
                placed.append(Placed(f"card-{item.number}", item, is_live=item in started[-1:]))
            case Card():
                placed.append(Placed(f"card-{item.number}", item, undos=undos))
            case Imported():
                placed.append(Placed(f"import-{item.run_id or item.table_id}", item, undos=undos))
    return placed


def item_context(thread: Transcript, placed: Placed) -> dict[str, Any]:
    """With the name of its `template`. What the person can no longer open keeps its place, and says so."""
    access, item = thread.access, placed.item
    shown: dict[str, Any] = {"id": placed.id, "item": item, "title": placed.title}
    match item:
        case Answer():
            answer = thread.answer(item, rows=False)
            result = answer.query and show_result(access, answer.query, chart=answer.chart, title=answer.title)
            return {**shown, "template": "composer/answer.html", "answer": answer, "result": result}
        case Imported():
            with suppress(Refusal):
                shown["sheet"] = Sheet.open(access, item.table_id)
                shown["run"] = item.run_id and get_run(access, UUID(item.run_id), limit=1)
            return {**shown, "template": "composer/imported.html"}
        case Card(state="waiting"):
            return shown | waiting_card(thread)
        case Card(state="applied"):
            with suppress(Refusal):
                shown |= _outcome(access, item, placed.is_live)
    return {"template": "composer/cards/decided.html", **shown}


def _outcome(access: RoomAccess, card: Card, is_live: bool) -> dict[str, Any]:
    if card.run_id:
        return {"template": "composer/cards/ran.html", "run": get_run(access, UUID(card.run_id), SHOWN_EFFECTS)}
    if card.action == "undo_plan":
        return {"template": "composer/cards/unbuilt.html"}
    if card.plan_id:
        plan = get_entry(access, UUID(card.plan_id))
        return {"template": "composer/cards/built.html", "plan": plan, "shortcuts": shortcuts_to(access, plan.changes)}
    if card.workflow_run_id:
        run = workflow_runs.run_in(access, UUID(card.workflow_run_id))
        progress = workflow_runs.progress_of(access, run) if is_live else workflow_runs.summary(run)
        return {"template": "composer/cards/started.html", "workflow": progress}
    if card.action == "save_command" and card.command_id:
        return {"template": "composer/cards/saved.html", "command": get_command(access, card.command_id)}
    return {}


def _find(thread: Transcript, item_id: str) -> Placed:
    if placed := next((each for each in items_of(thread) if each.id == item_id), None):
        return placed
    raise NOT_FOUND(_("That is no longer in this conversation."))


def _drawn(request: HttpRequest, access: RoomAccess, client_id: str, item_id: str) -> HttpResponse:
    thread = Transcript(access, client_id)
    shown = item_context(thread, _find(thread, item_id))
    return render(request, shown["template"], {"client_id": client_id, "shown": shown})


@room_page(viewed="private", runs_queries=True)
def show(request: HttpRequest, access: RoomAccess, client_id: str, item_id: str) -> HttpResponse:
    return _drawn(request, access, client_id, item_id)


@room_page("POST", writes_room=True, viewed="private")
def pick_value(request: HttpRequest, access: RoomAccess, client_id: str, item_id: str) -> HttpResponse:
    """Use one of a column's values in place of a text that matched nothing."""
    thread = Transcript(access, client_id)
    _find(thread, item_id)
    thread.pick_value(*(request.POST.get(name, "") for name in ("column_id", "text", "value")))
    return _drawn(request, access, client_id, item_id)


@room_page("POST", writes_room=True, viewed="private")
@shows_conflicts
def undo(request: HttpRequest, access: RoomAccess, client_id: str, item_id: str) -> HttpResponse:
    item = _find(Transcript(access, client_id), item_id).item
    if isinstance(item, Answer) or not item.run_id:
        raise NOT_FOUND(_("There is nothing here to undo."))
    is_done = undo_run(access, UUID(item.run_id), source="page").status == "succeeded"
    message = _("Undone") if is_done else _("The undo is waiting for approval")
    return toast(_drawn(request, access, client_id, item_id), message)
