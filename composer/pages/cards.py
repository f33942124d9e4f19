"""The card that waits for the person: showing it, correcting or trying its inputs, and deciding it."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.composer import NO_PENDING_APPROVAL, TURN_IN_PROGRESS
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import done, room_page
from chatrooms.core.web.pages.pickers import offer
from chatrooms.core.web.pages.refusals import by_field
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.schemas import TableSpec
from commands.execution.inputs import input_fields
from commands.execution.naming import draft_output
from commands.pages.browsing import table_names
from commands.pages.inputs import FormBuilder, read_inputs
from commands.pages.running import record_choices
from commands.plans.pages import trying
from commands.plans.schemas import Change
from commands.plans.words.telling import tell
from commands.plans.words.voice import Voice
from composer.assistant.plans import with_usernames
from composer.pages.navigation import CHANGED
from composer.schemas import ShownCard, TurnInput
from composer.threads.checkpoints import PendingSave
from composer.threads.dry_runs import try_draft, try_example
from composer.transcript import Transcript
from composer.turns.starting import start_turn


def waiting_card(thread: Transcript) -> dict[str, Any]:
    """The waiting card, as it would run now."""
    approval_id = thread.checkpoint.approval_id
    choices_url = room_url("composer:choices", thread.access, client_id=thread.client_id, approval_id=approval_id)
    if save := thread.checkpoint.pending:
        return {"template": "composer/cards/command.html", **_command_card(thread, save, choices_url)}
    card = thread.shown_card()
    assert card
    shown: dict[str, Any] = {"template": f"composer/cards/{card.kind}.html", "card": card}
    if card.kind == "run":
        shown["faults"] = _input_faults(card)
        unmatched = {each.path: each for each in card.unmatched}
        form = FormBuilder(thread.access, choices_url, card.labels, unmatched, keeps_files=True)
        # The card itself says why the person can no longer make this run.
        with suppress(Refusal):
            shown["controls"] = form.controls(thread.card_fields(), card.inputs)
    if card.action == "apply_plan":
        shown["try_url"] = room_url("composer:try", thread.access, client_id=thread.client_id, approval_id=approval_id)
        # Nobody should approve a model's table without seeing its types, its rules and who may write to it.
        shown["open_kind"] = "table"
        shown["adds_workflow"] = any(each["kind"] == "workflow" and each["new"] for each in card.changes)
    return shown


def _input_faults(card: ShownCard) -> dict[str, str]:
    refusal = card.refusal or {}
    return by_field(refusal.get("errors", [])) if refusal.get("error") == INVALID_INPUTS.code else {}


def _command_card(thread: Transcript, save: PendingSave, choices_url: str) -> dict[str, Any]:
    access, checkpoint = thread.access, thread.checkpoint
    shown: dict[str, Any] = {"save": save, "tables": table_names(access, save.approval.table_ids)}
    if save.approval.proposed_tables:
        specs = [parse(TableSpec, each).model_dump(mode="json") for each in save.approval.proposed_tables]
        added = [Change(kind="table", action="add", name=spec["name"], new=spec) for spec in specs]
        shown["new_tables"] = tell(Voice(access.company_id), added)
    else:
        fields = input_fields(access, save.request)
        shown["controls"] = FormBuilder(access, choices_url).controls(fields, checkpoint.example_for(fields))
        shown["dry_run"] = try_example(access, checkpoint)
        shown["output_type"] = draft_output(access, save.request)
    return shown


def _answered() -> Refusal:
    return NO_PENDING_APPROVAL(_("That card had already been answered."))


def _waiting(access: RoomAccess, client_id: str, approval_id: str) -> Transcript:
    """A page acts only on the card that it showed."""
    thread = Transcript(access, client_id)
    if thread.checkpoint.approval_id != approval_id:
        raise _answered()
    return thread


@room_page("POST", viewed="private")
def decide(request: HttpRequest, access: RoomAccess, client_id: str, approval_id: str) -> HttpResponse:
    _waiting(access, client_id, approval_id)
    # Without a fingerprint an approval would take the card as it is now, which the person may not have seen.
    fingerprint = request.POST.get("fingerprint") or "unseen"
    resume = {"decision": request.POST.get("decision"), "approval_id": approval_id, "fingerprint": fingerprint}
    try:
        start_turn(access, client_id, parse(TurnInput, {"mode": "assistant", "resume": resume}))
    except Refusal as refusal:
        if refusal.kind is NO_PENDING_APPROVAL:
            raise _answered() from None
        if refusal.kind is TURN_IN_PROGRESS:
            raise TURN_IN_PROGRESS(_("It is still working on your last message.")) from None
        raise
    return done(event=CHANGED)


@room_page("POST", writes_room=True, viewed="private")
def revise(request: HttpRequest, access: RoomAccess, client_id: str, approval_id: str) -> HttpResponse:
    """Keep a run's corrected inputs, and show what it would now do."""
    thread = _waiting(access, client_id, approval_id)
    card = thread.revise_card(approval_id, read_inputs(request, access, thread.card_fields()))
    assert thread.card
    shown: dict[str, Any] = {"id": f"card-{thread.card.number}", "card": card, "faults": _input_faults(card)}
    if not request.FILES:
        return render(request, "composer/cards/trial.html", {"client_id": client_id, "shown": shown})
    # The form is drawn again with its files as uploaded, so that the next correction does not send them again.
    shown |= {"title": card.title, **waiting_card(thread)}
    response = render(request, "composer/cards/run.html", {"client_id": client_id, "shown": shown})
    response["HX-Retarget"] = ".item:has(#approval)"
    return response


@room_page(viewed="private")
def choices(request: HttpRequest, access: RoomAccess, client_id: str, approval_id: str) -> HttpResponse:
    thread = _waiting(access, client_id, approval_id)
    if save := thread.checkpoint.pending:
        return record_choices(request, access, save.request)
    others = read_inputs(request, access, thread.card_fields())
    return offer(thread.card_choices(request.GET.get("input", ""), request.GET.get("q", ""), others))


@room_page("GET", "POST", writes_room=True, viewed="private")
def try_command(request: HttpRequest, access: RoomAccess, client_id: str, approval_id: str) -> HttpResponse:
    """A trial of a command that the card would save, alone or in a plan."""
    checkpoint = _waiting(access, client_id, approval_id).checkpoint
    if checkpoint.card and checkpoint.card.action == "apply_plan":
        return trying.try_command(request, access, with_usernames(access, checkpoint.card.request["plan"]))
    if checkpoint.pending is None:
        raise _answered()
    result = try_draft(access, checkpoint, read_inputs(request, access, input_fields(access, checkpoint.request)))
    if result and result.error and result.error["error"] == INVALID_INPUTS.code:
        raise INVALID_INPUTS(result.error["message"], errors=result.error.get("errors"))
    context = {"result": result, "output_source": draft_output(access, checkpoint.request)}
    return render(request, "commands/preview.html", context)
