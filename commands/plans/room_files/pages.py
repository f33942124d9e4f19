"""The page on which a room's managers download it, and import a file after a preview."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.plans import DRIFT, STALE_PLAN
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from commands.permissions import as_id
from commands.plans.engine.changes import risks_first
from commands.plans.room_files.describing import left_out_of
from commands.plans.room_files.exporting import export_room
from commands.plans.room_files.importing import import_room
from commands.plans.room_files.placeholders import secret_in_words
from commands.plans.room_files.schemas import RecordsChange, RoomImportOptions, RoomImportReport
from commands.plans.schemas import Change, Facts, Written


@room_page("GET", "POST", writes_room=True)
def room_file(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    access.require_manager()
    if request.method != "POST":
        return render(request, "room_files/page.html", {"left_out": left_out_of(access)})
    try:
        _import(request, access, preview=False)
    except Refusal as refusal:
        if refusal.kind == DRIFT and request.POST.get("had_drift"):
            raise FieldErrors({"force": _("Tick this to import the file, or leave the room as it is.")}) from None
        if refusal.kind not in (DRIFT, STALE_PLAN):
            raise
        return _preview(request, access, is_stale=True)
    return go_to(request, room_url("plans:history", access), _("The file was imported."))


@room_page()
def download(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    return export_room(access, records="records" in request.GET)


@room_page("POST", runs_queries=True)
def preview(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    return _preview(request, access)


def _preview(request: HttpRequest, access: RoomAccess, *, is_stale: bool = False) -> HttpResponseBase:
    try:
        report = _import(request, access, preview=True)
    except Refusal as refusal:
        if "problems" not in refusal.extra:
            raise
        return render(request, "room_files/preview.html", {"problems": refusal.extra["problems"]})
    context = {
        "report": report,
        "is_stale": is_stale,
        "changes": risks_first(report.changes) + [_as_change(each) for each in report.records if each.action == "add"],
        "skipped": [each.table for each in report.records if each.action == "skip"],
        # The page keeps the questions that it has, with their answers.
        "new_users": [name for name in report.missing_users if f"user:{name}" not in request.POST],
        "new_secrets": [
            (name, secret_in_words(name)) for name in report.missing_secrets if f"secret:{name}" not in request.POST
        ],
    }
    return render(request, "room_files/preview.html", context)


def _as_change(records: RecordsChange) -> Change:
    facts = Facts(written=[Written(table=records.table, inserted=records.count)])
    return Change(kind="records", name=records.table, action="add", table=records.table, facts=facts)


def _import(request: HttpRequest, access: RoomAccess, *, preview: bool) -> RoomImportReport:
    options = RoomImportOptions(
        preview=preview,
        records="without_records" not in request.POST,
        prune="prune" in request.POST,
        force="force" in request.POST,
        fingerprint=request.POST.get("fingerprint", ""),
        secrets={name: _secret(name, text) for name, text in _answers(request, "secret:").items()},
        users={name: _username(access, name, user_id) for name, user_id in _answers(request, "user:").items()},
    )
    if upload := request.FILES.get("file"):
        upload.seek(0)
    return import_room(access, upload, options)


def _username(access: RoomAccess, name: str, user_id: str) -> str:
    if person := User.objects.filter(company=access.company_id, id=as_id(user_id)).first():
        return person.username
    raise FieldErrors({f"user:{name}": _("Choose someone from the list.")})


def _answers(request: HttpRequest, prefix: str) -> dict[str, str]:
    given = {name: str(text).strip() for name, text in request.POST.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): text for name, text in given.items() if text}


def _secret(name: str, text: str) -> Any:
    try:
        return json.loads(text) if name.endswith("/body") else text
    except Refusal:
        raise FieldErrors({f"secret:{name}": _("Write the body as JSON.")}) from None
