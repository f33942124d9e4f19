"""Publishing a command as a webhook: mapping its inputs from a sample body, and confirming it."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import FieldErrors, room_page
from chatrooms.core.wording import for_reader
from chatrooms.tables.restarts import restarts
from commands.automation.endpoints import limits
from commands.automation.endpoints.pages.boxes import as_typed, boxes, labelled, paths_in, read_boxes, suggested
from commands.automation.endpoints.pages.listing import back_to_list, save, saved_endpoint, setup_context
from commands.automation.endpoints.permissions import publishable
from commands.automation.endpoints.webhooks import calls
from commands.automation.endpoints.webhooks.mapping import Body, check_mapping
from commands.execution.keys import with_record_ids
from commands.execution.loading import Runnable, load_command
from commands.execution.naming import Values, named
from commands.language.inputs.values import read_inputs
from commands.permissions import as_id
from commands.schemas import Json

_NAMES_OF_AN_ID = ("id", "event_id", "order_id")


@room_page("GET", "POST", writes_room=True)
def set_up(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID | None = None) -> HttpResponse:
    runnable = publishable(access, command_id)
    saved = saved_endpoint(request, access, command_id, endpoint_id, "webhook")
    if request.method == "POST":
        try:
            endpoint = save(request, access, command_id, saved, kind="webhook", **_typed(request, runnable))
        except Refusal as refusal:
            raise _at_boxes(refusal) from None
        if endpoint.secret:
            return render(request, "endpoints/secret.html", {"endpoint": endpoint})
        return back_to_list(request, access, command_id, _("Saved. The webhook is open.") if saved else _("Published."))
    sample = saved.sample if saved else None
    if saved and "call" in request.GET:
        with suppress(Refusal):
            sample = json.loads(calls.get_call(access, command_id, saved.id, as_id(request.GET["call"])).body or "")
    mapping = _mapping(access, runnable, sample, saved.inputs if saved else {}, (saved and saved.dedupe) or "")
    text = "" if sample is None else json.dumps_unbounded(sample, indented=True)
    context = setup_context(access, runnable, saved) | mapping | {"sample": text}
    return render(request, "endpoints/webhook_setup.html", context)


@room_page("POST")
def try_sample(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    """The boxes again, for a new sample, or only what the command would get."""
    runnable, suggests = publishable(access, command_id), "suggest" in request.GET
    inputs, dedupe = read_boxes(request.POST, runnable.compilation.inputs), request.POST.get("dedupe", "").strip()
    sample, problem = None, {}
    try:
        sample = _sample(request)
    except Refusal as refusal:
        problem = {"problems": [refusal.message]}
    context = _mapping(access, runnable, sample, inputs, dedupe, suggests) | problem
    context["command"] = runnable.command
    return render(request, "endpoints/mapping.html" if suggests else "endpoints/trial.html", context)


def _typed(request: HttpRequest, runnable: Runnable) -> dict[str, Any]:
    form = request.POST
    signature = {key: form.get(f"signature.{key}", "").strip() or None for key in ("scheme", "header", "secret")}
    signature["algorithm"] = form.get("signature.algorithm", "sha256")
    if signature["scheme"] != "hmac":
        signature["header"] = None
    return {
        "inputs": read_boxes(form, runnable.compilation.inputs),
        "dedupe": form.get("dedupe", "").strip() or None,
        "signature": signature if signature["scheme"] else None,
        "sample": _sample(request),
    }


def _sample(request: HttpRequest) -> Any:
    text = request.POST.get("sample", "").strip()
    if len(text) > limits.BODY_BYTES:
        raise FieldErrors({"sample": _("A body can have at most 1 MB.")})
    try:
        return json.loads(text) if text else None
    except Refusal:
        raise FieldErrors({"sample": _("The sample is not valid JSON.")}) from None


def _at_boxes(refusal: Refusal) -> Refusal:
    """A link's key and a list's source are typed into the input's own box."""
    for fault in refusal.extra.get("errors") or [refusal.extra]:
        if path := fault.get("path"):
            fault["path"] = path.removesuffix(".key").removesuffix(".each")
    return refusal


def _mapping(
    access: RoomAccess, runnable: Runnable, sample: Any, inputs: Json, dedupe: str, suggests: bool = False
) -> dict[str, Any]:
    fields, paths = runnable.compilation.inputs, paths_in(sample)
    shown = boxes(fields, inputs, paths, suggests)
    inputs = read_boxes(as_typed(shown), fields) if suggests else inputs
    singles = {path: value for path, value in paths.items() if not isinstance(value, list)}
    own_ids = {path: value for path, value in singles.items() if path.count(".") == 1}
    dedupe = dedupe or (suggested(_NAMES_OF_AN_ID, own_ids) if suggests else "")
    context = {"boxes": shown, "dedupe": dedupe, "dedupe_paths": list(singles), "has_sample": sample is not None}
    return context | ({} if sample is None else _trial(access, runnable.command.id, sample, inputs, dedupe))


@restarts
def _trial(access: RoomAccess, command_id: UUID, sample: Any, inputs: Json, dedupe: str) -> dict[str, Any]:
    runnable = load_command(access, command_id)
    body, fields = Body(access, runnable.snapshot, sample), runnable.compilation.inputs
    try:
        check_mapping(runnable, inputs, dedupe)
        values, key = body.inputs(fields, inputs), dedupe and body.key(dedupe)
    except Refusal as refusal:
        faults = refusal.extra.get("errors") or [{"message": for_reader(refusal.message)}]
        return {"problems": [" ".join(filter(None, (each["message"], each.get("hint")))) for each in faults]}
    try:
        read = with_record_ids(access, runnable.snapshot, fields, read_inputs(fields, values, takes_keys=True))
    except Refusal as refusal:
        problems = [for_reader(each["message"]) for each in refusal.extra["errors"]]
        return {"values": labelled(fields, values), "key": key, "problems": problems}
    return {"values": named(access, Values.of_inputs(read, fields)), "key": key}
