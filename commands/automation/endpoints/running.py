"""Running an endpoint's command, at most once for each key."""

from collections.abc import Callable
from hashlib import sha256
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS, KEY_REUSED, RUN_FAILURES, RUN_REJECTED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Worded
from chatrooms.tables.locks import busy
from chatrooms.tables.restarts import StartAgain, restarts
from chatrooms.tables.writes.models import Run, RunStatus
from commands.automation.endpoints.addresses import Opened
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.schemas import RunReceipt
from commands.execution.loading import Runnable
from commands.execution.running import execute_runnable
from commands.schemas import Json

Inputs = Callable[[RoomAccess, Runnable, Endpoint], Json]

# By any user, since the key belongs to the endpoint, whose publisher can change.
_EARLIER = """
    SELECT id, status FROM writes_run WHERE room_id = %s AND idempotency_key = %s AND source = %s
    ORDER BY status = 'failed' LIMIT 1"""


def run_endpoint(opened: Opened, key: str | None, inputs: Inputs) -> RunReceipt:
    """A key whose run failed runs afresh. Any other key that has a run gets that run, whatever the inputs are now."""
    return _run(opened.access or opened.ready()[0], opened, key, inputs)


@restarts
def _run(latest: RoomAccess, opened: Opened, key: str | None, inputs: Inputs) -> RunReceipt:
    opened = opened.again(latest)
    endpoint, (access, runnable) = opened.endpoint, opened.ready()
    if key and (earlier := _earlier(endpoint, key)):
        if earlier[1] != RunStatus.FAILED:
            return _repeat(endpoint, earlier[0])
        Run.objects.filter(id=earlier[0]).update(idempotency_key=None)
    values = inputs(access, runnable, endpoint)
    try:
        result = execute_runnable(
            access, runnable, values, idempotency_key=key and _run_key(endpoint, key), source=endpoint.kind
        )
    except Refusal as refusal:
        # Another request with this key has just run.
        if refusal.kind == KEY_REUSED:
            raise StartAgain from None
        raise
    output = result.output if endpoint.show_output else None
    return RunReceipt(run_id=result.run_id, status=result.status, output=output)


def earlier_receipt(endpoint: Endpoint, key: str) -> RunReceipt | None:
    """The receipt of the run that has this key, unless that run failed."""
    earlier = _earlier(endpoint, key)
    return _repeat(endpoint, earlier[0]) if earlier and earlier[1] != RunStatus.FAILED else None


def for_strangers(refusal: Refusal) -> Refusal:
    """A run's refusal without its step, and without the product's words, which name tables and columns."""
    if refusal.kind == INVALID_INPUTS and "errors" in refusal.extra:
        return refusal.kind(refusal.message, errors=refusal.extra["errors"])
    if "running" in refusal.extra:
        return busy()
    if "run_id" not in refusal.extra:
        return refusal
    is_the_commands_own = refusal.code in RUN_FAILURES and not isinstance(refusal.message, Worded)
    if is_the_commands_own and refusal.code in ("assertion_failed", "row_not_found", "forbidden"):
        return refusal.kind(refusal.message)
    if refusal.code == "constraint_violation":
        return refusal.kind(_("This was not accepted, because it conflicts with what is already recorded."))
    return refusal.kind(_("This could not be accepted. Please contact whoever gave you this address."))


def _run_key(endpoint: Endpoint, key: str) -> str:
    return f"endpoint:{endpoint.id}:{sha256(key.encode()).hexdigest()}"


def _earlier(endpoint: Endpoint, key: str) -> tuple[UUID, str] | None:
    found = fetch_one(_EARLIER, [endpoint.chatroom_id, _run_key(endpoint, key), endpoint.kind])
    return (found[0], found[1]) if found else None


def _repeat(endpoint: Endpoint, run_id: UUID) -> RunReceipt:
    run = Run.objects.defer("inputs").get(id=run_id)
    if run.status == RunStatus.REJECTED:
        raise RUN_REJECTED(_("This run was not approved."), run_id=str(run.id))
    if run.status == RunStatus.FAILED:
        raise StartAgain
    return RunReceipt(
        run_id=run.id, status=run.status, repeated=True, output=run.output if endpoint.show_output else None
    )
