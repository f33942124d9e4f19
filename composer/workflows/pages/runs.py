"""Starting a run, watching it and answering it."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.workflows import AGENT_NOT_FOUND, INVALID_WORKFLOW_YAML, STEP_NOT_WAITING
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import FieldErrors, done, go_to, room_page
from chatrooms.core.web.pages.paging import numbered_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.core.web.pages.source_errors import SourceErrors
from composer.llm.catalog import WORKFLOW_JOB, pinned_model
from composer.workflows import catalog, saving, schemas
from composer.workflows.engine.waits import HELD
from composer.workflows.language.fences import fenced
from composer.workflows.models import ACTIVE, Status, WorkflowRun
from composer.workflows.pages import labels
from composer.workflows.pages.transcript import Transcript
from composer.workflows.permissions import find_run, runs_in_room
from composer.workflows.runs import control, retrying
from composer.workflows.runs.starting import start_run

CHANGED = "run-changed"


def summary(run: WorkflowRun) -> dict[str, Any]:
    return {
        "run": run,
        "name": labels.BUILT_INS.get(run.workflow_name, run.workflow_name),
        "tone": labels.STATUS_TONES.get(Status(run.status), ""),
    }


def has_model() -> bool:
    try:
        return bool(pinned_model(WORKFLOW_JOB))
    except Refusal:
        return False


@room_page(viewed="private")
def index(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    runs = numbered_page(request, runs_in_room(access).select_related("starter").defer("output", "error"))
    named = [workflow.name for workflow in catalog.list_workflows(access) if workflow.source != "builtin"]
    context = {
        "choices": [*labels.BUILT_INS.items(), *((name, name) for name in named)],
        "saved": saving.saved_workflows(access).defer("yaml"),
        "has_model": has_model(),
        "rows": runs,
        "runs": [summary(run) for run in runs],
    }
    return render(request, "workflows/index.html", context)


@room_page("POST", viewed="private")
def start(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    fields = {"prompt": typed(request, "prompt"), "workflow": typed(request, "workflow"), "chatroomId": access.room_id}
    run = start_run(Caller(access.user_id), parse(schemas.ChatRequest, fields))
    return go_to(request, room_url("workflows:run", access, run_id=run.id))


def typed(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\r\n", "\n")


def run_in(access: RoomAccess, run_id: UUID) -> WorkflowRun:
    if run := runs_in_room(access).filter(id=run_id).first():
        return run
    raise AGENT_NOT_FOUND(_("The run was not found."))


def progress_of(access: RoomAccess, run: WorkflowRun) -> dict[str, Any]:
    transcript = Transcript(access, run)
    return {
        **(ways_to_retry(access, run) if run.status == Status.FAILED else {}),
        **summary(run),
        "version": version_of(access, run),
        "transcript": transcript,
        "result": transcript.result,
        "active": run.status in ACTIVE,
    }


def version_of(access: RoomAccess, run: WorkflowRun) -> str:
    """A failed run's page also follows the saved workflows, since its own may be mended in another tab."""
    saved = (
        saving.saved_workflows(access).aggregate(at=Max("updated_at"))["at"] if run.status == Status.FAILED else None
    )
    return f"{run.last_event_id}-{run.status}" + (f"-{saved.timestamp()}" if saved else "")


def ways_to_retry(access: RoomAccess, run: WorkflowRun) -> dict[str, Any]:
    failed = retrying.FailedRun(run)
    can_mend = access.user_id == run.starter_id and bool(failed.workflows())
    asked = dict.fromkeys(answer.get("step") for _trail, answer in failed.answers())
    return {
        "can_mend": can_mend,
        "has_changed": can_mend and bool(failed.changed_since(Caller(access.user_id))),
        "questions": [(step_id, labels.step_title(step_id)) for step_id in asked],
    }


@room_page(viewed="private")
def show(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponseBase:
    run = run_in(access, run_id)
    return render(request, "workflows/run.html", {**progress_of(access, run), "prompt": run.request.prompt})


@room_page(viewed="private")
def progress(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponseBase:
    run = run_in(access, run_id)
    if request.GET.get("seen") == version_of(access, run):
        return HttpResponse(status=204)
    return render(request, "workflows/progress.html", progress_of(access, run))


def reference(run: WorkflowRun) -> dict[str, str]:
    return {"actorId": str(run.id), "runId": str(run.id)}


@room_page("POST", viewed="private")
def answer(request: HttpRequest, access: RoomAccess, run_id: UUID, wait_id: UUID) -> HttpResponseBase:
    """A card answers only the wait that it showed, though a later round of its step has the same step id."""
    caller = Caller(access.user_id)
    with transaction.atomic():
        run = find_run(caller, run_in(access, run_id).id, lock=True)
        wait = control.open_waits(run).exclude(kind=HELD).filter(id=wait_id).first()
        if wait is None:
            raise STEP_NOT_WAITING(_("That no longer waits for an answer, so yours was not used."))
        fields: dict[str, Any] = {**reference(run), "stepId": wait.step_id}
        if wait.signal_name:
            fields |= {"signalName": wait.signal_name, "payload": typed(request, "text")}
            control.signal(caller, parse(schemas.SignalRequest, fields))
        else:
            control.resume(caller, parse(schemas.ResumeRequest, fields | decision(request, access)))
    return done(event=CHANGED)


def decision(request: HttpRequest, access: RoomAccess) -> dict[str, Any]:
    approved, edited = request.POST.get("decision") != "reject", typed(request, "edited")
    if approved and typed(request, "feedback").strip():
        button = _("Ask for changes") if request.POST.get("format") == "workflow" else _("Reject")
        message = _("Not approved yet: approving would ignore what you wrote. Press “%s” to send it, or clear it.")
        raise FieldErrors({"feedback": message % button})
    if approved and edited and request.POST.get("format") == "workflow":
        try:
            edited = fenced(saving.proofread(edited, access).source)
        except Refusal as refusal:
            raise SourceErrors("edited", refusal) from None
    return {
        "approved": approved,
        "userInput": typed(request, "text"),
        "editedContent": edited,
        "feedback": typed(request, "feedback"),
    }


@room_page("POST", viewed="private")
def stop(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponseBase:
    control.stop(Caller(access.user_id), parse(schemas.StopRequest, reference(run_in(access, run_id))))
    return done(event=CHANGED)


@room_page("GET", "POST", viewed="private")
def retry(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponseBase:
    run = run_in(access, run_id)
    if request.method != "POST":
        under_way = retrying.FailedRun(run).workflows()
        text = under_way[0].workflow.source if under_way else run.request.bundle[run.request.entry]
        return render(request, "workflows/mend.html", {"yaml": text})
    fields = {
        "workflowYamls": [typed(request, "yaml")] if "yaml" in request.POST else [],
        "useLatest": "latest" in request.POST,
        "askAgain": typed(request, "ask_again"),
    }
    try:
        retrying.retry(Caller(access.user_id), parse(schemas.RetryRequest, reference(run) | fields))
    except Refusal as refusal:
        if refusal.kind is INVALID_WORKFLOW_YAML and "yaml" in request.POST:
            raise SourceErrors("yaml", refusal) from None
        raise
    return done(event=CHANGED)
