"""Answering, signalling and stopping a run. Each locks the run, so that of two at once one comes first."""

import uuid
from dataclasses import asdict, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.auth.encryption import seal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors import workflows as errors
from chatrooms.core.errors.common import FORBIDDEN, INVALID_REQUEST
from chatrooms.core.wording import Wording
from chatrooms.jobs import leases
from composer.workflows import limits
from composer.workflows.engine.job import end_from_outside
from composer.workflows.engine.waits import CONFIRMATION, HELD, Answer
from composer.workflows.language.problems import quoted
from composer.workflows.models import ACTIVE, Status, Wait, WorkflowRun
from composer.workflows.notices import tell_starter
from composer.workflows.permissions import require_writable
from composer.workflows.schemas import (
    Receipt,
    ResumeReceipt,
    ResumeRequest,
    RunReference,
    SignalReceipt,
    SignalRequest,
    StopRequest,
)
from composer.workflows.storage import commits, frames, waking
from composer.workflows.storage.actors import find_actors_run
from composer.workflows.storage.batches import Ending

_ANSWERED = Wording(gettext_noop("{name} answered the step “{step}” of your workflow run “{title}”."))


def open_waits(run: WorkflowRun) -> QuerySet[Wait]:
    in_time = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return Wait.objects.filter(in_time, run=run, answer__isnull=True).order_by("created_at")


def open_questions(run: WorkflowRun) -> QuerySet[Wait]:
    """The open waits that `resume` can answer."""
    return open_waits(run).filter(signal_name="").exclude(kind=HELD)


def locked_run(caller: Caller, reference: RunReference) -> WorkflowRun:
    require_writable(caller)
    return find_actors_run(caller, reference.actor_id, reference.run_id, lock=True)


def receipt(run: WorkflowRun, reference: RunReference) -> Receipt:
    command_id = reference.command_id or uuid.uuid4().hex
    return Receipt(actor_id=str(run.actor_id), run_id=str(run.id), command_id=command_id, correlation_id=command_id)


def deliver(wait: Wait, answer: Answer) -> bool:
    """False if the wait has just run out of time."""
    delivered = Wait.objects.filter(id=wait.id, answer__isnull=True).update(answer=asdict(answer))
    waking.wake(wait.run_id)
    return bool(delivered)


@transaction.atomic
def resume(caller: Caller, request: ResumeRequest) -> ResumeReceipt:
    run = locked_run(caller, request)
    wait = question_for(run, request.step_id)
    by_starter = caller.user_id == run.starter_id
    if wait.kind == CONFIRMATION and not by_starter:
        raise FORBIDDEN(_("Only the person who started the run can confirm a command, since it runs as them."))
    manager = "" if by_starter else caller.load_user().name
    if not deliver(wait, replace(answer_in(request, wait), by_starter=by_starter, in_place_by=manager)):
        raise not_waiting(wait.step_id)
    if manager:
        tell_starter(run, "workflow_answered", _ANSWERED, name=manager, step=wait.step_id)
    return ResumeReceipt(**dict(receipt(run, request)), step_id=wait.step_id)


def question_for(run: WorkflowRun, step_id: str) -> Wait:
    """The open question of that step, or with no step named the only one."""
    questions = open_questions(run)
    found = list(questions.filter(step_id=step_id) if step_id else questions)
    if not found:
        raise not_waiting(step_id) if step_id else errors.STEP_NOT_WAITING(_("No step is waiting for an answer."))
    if len(found) > 1:
        names = ", ".join(quoted(wait.step_id) for wait in found[:10])
        raise INVALID_REQUEST(f"{len(found)} steps are waiting for an answer, so send a `stepId`: {names}.")
    return found[0]


def not_waiting(step_id: str) -> Refusal:
    return errors.STEP_NOT_WAITING(_("The step %s is not waiting for an answer.") % quoted(step_id))


def answer_in(request: ResumeRequest, wait: Wait) -> Answer:
    if wait.kind == "secure_input":
        secret = request.user_input or request.edited_content
        return Answer(request.approved, seal(secret) if secret else "")
    texts = (request.user_input, request.edited_content, request.feedback)
    user_input, edited_content, feedback = (text if text.strip() else "" for text in texts)
    return Answer(request.approved, user_input, edited_content, feedback)


@transaction.atomic
def signal(caller: Caller, request: SignalRequest) -> SignalReceipt:
    run = locked_run(caller, request)
    step_id = request.step_id.strip()
    waits = open_waits(run).filter(signal_name__iexact=request.signal_name)
    wait = (waits.filter(step_id=step_id) if step_id else waits).first()
    if wait is None and step_id and run.status in ACTIVE:
        keep_early_signal(run, step_id, request)
    elif wait is None or not deliver(wait, Answer(user_input=request.payload)):
        raise errors.STEP_NOT_WAITING(_("No step is waiting for the signal %s.") % quoted(request.signal_name))
    return SignalReceipt(
        **dict(receipt(run, request)), step_id=wait.step_id if wait else step_id, signal_name=request.signal_name
    )


def keep_early_signal(run: WorkflowRun, step_id: str, request: SignalRequest) -> None:
    now = timezone.now()
    run.early_signals.filter(expires_at__lte=now).delete()
    if run.early_signals.count() >= limits.EARLY_SIGNALS:
        raise errors.TOO_MANY_SIGNALS(
            _("Signal limit exceeded: a run keeps {most} early signals.").format(most=limits.EARLY_SIGNALS)
        )
    expires_at = now + timedelta(seconds=limits.EARLY_SIGNAL_SECONDS)
    run.early_signals.create(step_id=step_id, name=request.signal_name, payload=request.payload, expires_at=expires_at)
    buffered = {
        "runId": str(run.id),
        "stepId": step_id,
        "signalName": request.signal_name,
        "payload": request.payload,
        "receivedAtUnixTimeMs": frames.now_ms(),
    }
    commits.append_frames(run, frames.custom(frames.SIGNAL_BUFFERED, buffered))


@transaction.atomic
def stop(caller: Caller, request: StopRequest) -> Receipt:
    run = locked_run(caller, request)
    if run.status not in ACTIVE:
        raise errors.RUN_NOT_ACTIVE(_("The run has already ended."))
    leases.cancel(waking.lease_key(run.id))
    message = f"The run was stopped: {request.reason}" if request.reason else "The run was stopped."
    end_from_outside(run, Ending(Status.STOPPED, error=message, code="RUN_STOPPED"))
    return receipt(run, request)
