"""The page on which a room's managers download it, and import a file after a preview."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from commands.plans.room_files.exporting import export_room
from commands.plans.room_files.importing import import_room
from commands.plans.room_files.schemas import RoomImportOptions, RoomImportReport


@room_page("GET", "POST", writes_room=True)
def room_file(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    access.require_manager()
    if request.method == "POST":
        _import(request, access, preview=False)
        return go_to(request, room_url("tables:index", access), _("The file was imported."))
    return render(request, "room_files/page.html")


@room_page()
def download(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    return export_room(access, records="records" in request.GET)


@room_page("POST", writes_room=True)
def preview(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    report = _import(request, access, preview=True)
    kinds = {
        "group": _("Group"),
        "access": _("Access rules"),
        "table": _("Table"),
        "column": _("Column"),
        "tag": _("Tag"),
        "api_tool": _("API tool"),
        "command": _("Command"),
        "approval": _("Approval rule"),
        "trigger": _("Trigger"),
        "schedule": _("Schedule"),
        "workflow": _("Workflow"),
    }
    context = {
        "report": report,
        "changes": [(kinds[change.kind], change) for change in report.changes],
        "skips_records": any(each.action == "skip" for each in report.records),
        "has_work": report.changes or any(each.action == "add" for each in report.records),
    }
    return render(request, "room_files/preview.html", context)


def _import(request: HttpRequest, access: RoomAccess, *, preview: bool) -> RoomImportReport:
    secrets = {name: _secret(name, text) for name, text in _answers(request, "secret:").items()}
    records = "without_records" not in request.POST
    options = RoomImportOptions(preview=preview, records=records, secrets=secrets, users=_answers(request, "user:"))
    return import_room(access, request.FILES.get("file"), options)


def _answers(request: HttpRequest, prefix: str) -> dict[str, str]:
    given = {name: str(text).strip() for name, text in request.POST.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): text for name, text in given.items() if text}


def _secret(name: str, text: str) -> Any:
    try:
        return json.loads(text) if name.endswith("/body") else text
    except Refusal:
        raise FieldErrors({f"secret:{name}": _("Write the body as JSON.")}) from None
