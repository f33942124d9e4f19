"""Importing files. The browser keeps them, and sends them with each preview."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.tables.pages.fields import table_url
from chatrooms.tables.pages.imports.form import destination, posted_forms
from chatrooms.tables.pages.imports.previews import previews_of
from chatrooms.tables.transfer.importing import import_into_table
from chatrooms.tables.transfer.new_tables.importing import import_parts, reports_of
from chatrooms.tables.transfer.schemas import ImportReport


@room_page("GET", "POST", writes_room=True)
def import_page(request: HttpRequest, access: RoomAccess, table_id: UUID | None = None) -> HttpResponse:
    if request.method == "GET":
        return render(request, "tables/imports/page.html", {"sheet": destination(access, table_id)})
    reports = import_posted(request, access, table_id)
    index = reverse("tables:index", args=[access.room_id])
    return go_to(request, index if reports[1:] else table_url(access, str(reports[0].table_id)), outcome_of(reports))


def outcome_of(reports: list[ImportReport]) -> str:
    if reports[0].status == "pending_approval":
        return _("Sent for approval. The table changes once it is approved.")
    added, updated = sum(each.inserted for each in reports), sum(each.updated for each in reports)
    return _("Imported: {added} added, {updated} updated").format(added=f"{added:,}", updated=f"{updated:,}")


def import_posted(request: HttpRequest, access: RoomAccess, table_id: UUID | str | None) -> list[ImportReport]:
    """Import what the form #import sent, into new tables if no table is given."""
    into = destination(access, table_id)
    forms = [form for form in posted_forms(request, into) if not form.is_left_out]
    if not forms:
        raise FieldErrors({"file": _("Choose a file.")})
    if into:
        return [import_into_table(access, into.table.id, forms[0].file, forms[0].options(preview=False), "page")]
    return reports_of(import_parts(access, [form.part(preview=False) for form in forms], "page"))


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
