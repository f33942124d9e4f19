"""Importing files. The browser keeps them, and sends them with each preview."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.tables.pages.imports.form import destination, posted_forms
from chatrooms.tables.pages.imports.previews import previews_of
from chatrooms.tables.transfer.background.transfers import start_import
from chatrooms.tables.transfer.new_tables.parts import Part


@room_page("GET", "POST", writes_room=True)
def import_page(request: HttpRequest, access: RoomAccess, table_id: UUID | None = None) -> HttpResponse:
    if request.method == "GET":
        return render(request, "tables/imports/page.html", {"sheet": destination(access, table_id)})
    return go_to(request, start_import(access, table_id, posted_parts(request, access, table_id)).url)


def outcome_of(status: str, counts: Sequence[Mapping[str, Any]]) -> str:
    if status == "pending_approval":
        return _("Sent for approval. The table changes once it is approved.")
    added, updated = (sum(each[name] for each in counts) for name in ("inserted", "updated"))
    return _("Imported: {added} added, {updated} updated").format(added=f"{added:,}", updated=f"{updated:,}")


def posted_parts(request: HttpRequest, access: RoomAccess, table_id: UUID | str | None) -> list[Part]:
    """What the form #import sent to be imported."""
    forms = [form for form in posted_forms(request, destination(access, table_id)) if not form.is_left_out]
    if not forms:
        raise FieldErrors({"file": _("Choose a file.")})
    return [form.part(preview=False) for form in forms]


@room_page("POST", writes_room=True)
def preview(request: HttpRequest, access: RoomAccess, table_id: UUID | None = None) -> HttpResponse:
    context = preview_posted(request, access, table_id)
    return render(request, "tables/imports/preview.html", {**context, "takes_several": True})


def preview_posted(request: HttpRequest, access: RoomAccess, table_id: UUID | str | None) -> dict[str, Any]:
    into = destination(access, table_id)
    previews = previews_of(access, posted_forms(request, into))
    included = [each for each in previews if not each.form.is_left_out]
    reports = [each.report for each in included if each.report]
    return {
        "sheet": into,
        "previews": previews,
        "is_several": bool(previews[0].form.prefix),
        "is_ready": bool(reports) and len(reports) == len(included),
        "totals": {
            "tables": len(reports),
            "rows": sum(report.row_count for report in reports),
            "links": sum(len(each.links) for each in included),
            "questions": sum(each.refusal is not None for each in included),
        },
    }
