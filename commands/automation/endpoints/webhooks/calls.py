"""A webhook's recent calls, which only its publisher can read."""

import random
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, INVALID_REQUEST, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import pack, shortened
from chatrooms.tables.writes.models import Run, RunStatus
from commands.automation.endpoints import limits
from commands.automation.endpoints.models import Call, Endpoint
from commands.automation.endpoints.permissions import editable, find_endpoint
from commands.automation.endpoints.schemas import CallOut, CallQuery, CallSummary, RunReceipt
from commands.permissions import as_id

SWEEP_SECONDS = 3600
_CALLS_BETWEEN_PRUNINGS = 200
_LONGEST_MESSAGE = 2000
# A call that ran is safe in its run, so its entry here does not wait for the disk a second time.
_KEEP = """
    INSERT INTO endpoints_call (id, endpoint_id, received_at, body, key, run_id, repeated, http_status, error, message)
    VALUES (%(id)s, %(endpoint)s, clock_timestamp(), %(body)b, %(key)s, %(run_id)s, %(repeated)s, %(http_status)s,
            %(error)s, %(message)s)
    RETURNING CASE WHEN error = '' THEN set_config('synchronous_commit', 'off', true) END"""


def keep(endpoint: Endpoint, body: bytes | None, key: str | None, outcome: RunReceipt | Refusal) -> None:
    facts = _facts(outcome)
    given = {"id": uuid4(), "endpoint": endpoint.id, "body": body, "key": key, "message": pack(facts["message"])}
    fetch_one(_KEEP, facts | given)
    # Pruning as calls come bounds what a flood can store between sweeps.
    if not random.randrange(_CALLS_BETWEEN_PRUNINGS):
        prune(endpoint.id)


def settle(call: Call, outcome: RunReceipt | Refusal) -> None:
    """Record a replay, unless another replay has just made the call run."""
    Call.objects.filter(id=call.id, run_id=call.run_id).update(replayed_at=timezone.now(), **_facts(outcome))


def list_calls(access: RoomAccess, command_id: UUID, endpoint_id: UUID, query: CallQuery) -> Listing[CallSummary]:
    """Newest first."""
    calls = _readable(access, command_id, endpoint_id).defer("body")
    if query.cursor:
        last = calls.filter(id=as_id(query.cursor)).first()
        if last is None:
            raise INVALID_REQUEST(_("This cursor is not one of this list's, or it is too old."), path="cursor")
        calls = calls.filter(Q(received_at__lt=last.received_at) | Q(received_at=last.received_at, id__lt=last.id))
    page = list((calls.filter(Q(status=query.status)) if query.status else calls)[: query.limit + 1])
    items = [shown(call) for call in page[: query.limit]]
    return Listing(items=items, next_cursor=str(items[-1].id) if len(page) > query.limit else None)


def find_call(access: RoomAccess, command_id: UUID, endpoint_id: UUID, call_id: UUID) -> Call:
    call = _readable(access, command_id, endpoint_id).filter(id=call_id).first()
    if call is None:
        raise NOT_FOUND(_("This webhook has no such call, or it is no longer kept."))
    return call


def get_call(access: RoomAccess, command_id: UUID, endpoint_id: UUID, call_id: UUID) -> CallOut:
    call = find_call(access, command_id, endpoint_id, call_id)
    text = None if call.body is None else bytes(call.body).decode(errors="replace")
    return CallOut(**vars(shown(call)), body=text)


def shown(call: Call) -> CallSummary:
    """Of a call from `find_call`. A run that waited for approval may have failed since."""
    status, run_error, has_body = (vars(call)[name] for name in ("status", "run_error", "has_body"))
    return CallSummary(
        **{name: getattr(call, name) for name in ("id", "received_at", "replayed_at", "http_status", "run_id")},
        status=status,
        error=call.error or (run_error or {}).get("error"),
        message=call.message or (run_error or {}).get("message"),
        repeated=call.repeated,
        can_replay=has_body and status == RunStatus.FAILED,
    )


def failed_counts(endpoint_ids: Sequence[UUID]) -> dict[UUID, int]:
    """How many calls await a replay."""
    return Counter(_awaiting_replay(Call.objects.filter(endpoint__in=endpoint_ids)).values_list("endpoint", flat=True))


def oldest_failed(access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> list[UUID]:
    """Those never replayed come first, so that calls which keep failing hold up no others."""
    calls = _awaiting_replay(_readable(access, command_id, endpoint_id))
    return list(calls.order_by(F("replayed_at").asc(nulls_first=True), "received_at").values_list("id", flat=True))


def prune(endpoint_id: UUID) -> None:
    """Each kind of call has its own share, so that good calls and forged ones push out none that awaits a replay."""
    calls = _with_outcomes(Call.objects.filter(endpoint=endpoint_id))
    is_open = Q(status__in=(RunStatus.FAILED, RunStatus.PENDING_APPROVAL))
    shares = (
        (Q(body=None), limits.KEPT_UNREAD_CALLS),
        (~Q(body=None) & is_open, limits.KEPT_FAILED_CALLS),
        (~is_open, limits.KEPT_CALLS),
    )
    for kind, most in shares:
        Call.objects.filter(id__in=calls.filter(kind).values("id")[most:]).delete()


def prune_all() -> None:
    Call.objects.filter(received_at__lt=timezone.now() - timedelta(days=limits.CALL_DAYS)).delete()
    for endpoint_id in Call.objects.values_list("endpoint", flat=True).distinct():
        prune(endpoint_id)


def _facts(outcome: RunReceipt | Refusal) -> dict[str, Any]:
    if isinstance(outcome, RunReceipt):
        ran = {"run_id": outcome.run_id, "repeated": outcome.repeated, "http_status": outcome.http_status}
        return ran | {"error": "", "message": ""}
    run_id, message = outcome.extra.get("run_id"), shortened(outcome.message, _LONGEST_MESSAGE)
    refused = {"run_id": run_id and UUID(run_id), "repeated": False, "http_status": outcome.status}
    return refused | {"error": outcome.code, "message": message}


def _readable(access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> QuerySet[Call]:
    editable(access, command_id)
    if find_endpoint(command_id, endpoint_id).publisher_id != access.user_id:
        raise FORBIDDEN(_("Only its publisher can see a webhook's calls."))
    run_error = Subquery(Run.objects.filter(id=OuterRef("run_id")).values("error"))
    calls = Call.objects.filter(endpoint=endpoint_id).annotate(run_error=run_error, has_body=~Q(body=None))
    return _with_outcomes(calls)


def _awaiting_replay(calls: QuerySet[Call]) -> QuerySet[Call]:
    return _with_outcomes(calls).filter(Q(status=RunStatus.FAILED)).exclude(body=None)


def _with_outcomes(calls: QuerySet[Call]) -> QuerySet[Call]:
    of_run = Subquery(Run.objects.filter(id=OuterRef("run_id")).values("status"))
    # Without a run, which may also have been pruned, the answer says how it ended.
    answered = Case(
        When(http_status=200, then=Value("succeeded")),
        When(http_status=202, then=Value("pending_approval")),
        default=Value("failed"),
    )
    status = Coalesce(of_run, answered, output_field=Run.status.field)
    return calls.annotate(status=status).order_by("-received_at", "-id")
