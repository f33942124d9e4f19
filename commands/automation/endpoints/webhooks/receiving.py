"""Answering a call to a webhook, and replaying one."""

from uuid import UUID

from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core import json, patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.errors.endpoints import NOT_REPLAYABLE
from chatrooms.core.fairness import request_rate
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from commands.automation.endpoints import limits
from commands.automation.endpoints.addresses import Opened, open_address, open_by_id
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.running import for_strangers, run_endpoint
from commands.automation.endpoints.schemas import CallOut, RunReceipt
from commands.automation.endpoints.webhooks import calls
from commands.automation.endpoints.webhooks.mapping import Body
from commands.automation.endpoints.webhooks.signatures import verify
from commands.execution.loading import Runnable
from commands.schemas import Json

_TOO_LARGE = Wording(gettext_noop("A body can have at most 1 MB."))


def receive(request: HttpRequest, room_id: UUID, token: str, idempotency_key: str | None) -> RunReceipt:
    opened = open_address(room_id, Endpoint.Kind.WEBHOOK, token)
    endpoint, body, key = opened.endpoint, None, None
    request_rate.count(endpoint.id)
    try:
        if int(request.META.get("CONTENT_LENGTH") or 0) > limits.BODY_BYTES:
            raise TOO_LARGE(_TOO_LARGE())
        key = verify(endpoint, request.headers, request.body) or idempotency_key
        body = request.body
        receipt = _run(opened, body, key)
    except Refusal as refusal:
        if not patience.will_be_repeated():
            calls.keep(endpoint, body, key, refusal)
        raise for_strangers(refusal) from None
    calls.keep(endpoint, body, key, receipt)
    return receipt


def replay(access: RoomAccess, command_id: UUID, endpoint_id: UUID, call_id: UUID) -> CallOut:
    """Run a failed call afresh, with the mapping as it is now. Any other call stays as it is."""
    access.require_writable()
    call = calls.find_call(access, command_id, endpoint_id, call_id)
    if call.body is None:
        raise NOT_REPLAYABLE(_("This call's signature or size was refused, so its body was not kept."))
    if calls.shown(call).can_replay:
        opened = open_by_id(endpoint_id)
        opened.ready()
        try:
            # With no key of its own, it takes one that stops a second replay from running it again.
            calls.settle(call, _run(opened, bytes(call.body), call.key or f"call {call.id}"))
        except Refusal as refusal:
            calls.settle(call, refusal)
            raise
    return calls.get_call(access, command_id, endpoint_id, call_id)


def _run(opened: Opened, body: bytes, key: str | None) -> RunReceipt:
    access, runnable = opened.ready()
    value = json.loads(body)

    def inputs(access: RoomAccess, runnable: Runnable, endpoint: Endpoint) -> Json:
        return Body(access, runnable.snapshot, value).inputs(runnable.compilation.inputs, endpoint.inputs)

    if opened.endpoint.dedupe:
        key = Body(access, runnable.snapshot, value).key(opened.endpoint.dedupe)
    return run_endpoint(opened, key, inputs)
