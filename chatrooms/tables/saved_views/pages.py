"""The list of saved views, one view's page, and the dialogs that save and change one."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import cleaned, done, go_to, room_page
from chatrooms.core.web.pages.sidebar import Item, Section, room_url
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.charts.showing import show_result
from chatrooms.tables.permissions import can_read
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import saving
from chatrooms.tables.saved_views.forms import DetailsForm, changed_details, details_dialog
from chatrooms.tables.saved_views.permissions import can_edit, can_mend, require_editor, visible_views
from chatrooms.tables.saved_views.quoting import seen_query
from chatrooms.tables.saved_views.record_pages import records_page
from chatrooms.tables.saved_views.schemas import ViewPatch, ViewSpec
from chatrooms.tables.saved_views.sharing import view_url
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.summarize.pages import Holder, can_open, edited, editing_page


def _sidebar_items(access: RoomAccess, search: str, limit: int) -> list[Item]:
    found = visible_views(access).filter(name__folded__contains=search).order_by("name").defer("query")
    return [Item(view.name, view_url(access, view.id), view.icon) for view in found[:limit]]


SECTION = Section(
    title=gettext_lazy("Views"),
    icon="chart-bar",
    order=12,
    items=_sidebar_items,
    index="views:index",
)


@room_page()
def index(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    found = visible_views(access).filter(name__folded__contains=request.GET.get("q", "")).order_by("name")
    tables = sorted((table for table in room_snapshot(access).tables if can_read(access, table)), key=lambda t: t.name)
    items = [(view, view_url(access, view.id)) for view in found.defer("query")]
    return render(request, "saved_views/index.html", {"items": items, "tables": tables})


@room_page("GET", "POST")
def new_view(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    asked = Asked.read(request.GET)
    if request.method == "POST":
        given = {"query": asked.query, "chart": request.GET.get("chart", "auto")}
        saving.create_view(access, parse(ViewSpec, cleaned(DetailsForm(request.POST)) | given))
        return done(_("Saved. It is under Views in the sidebar."), event="sidebar-changed")
    return render(request, "saved_views/new.html", {"form": DetailsForm(initial={"name": asked.title[:200]})})


@room_page(runs_queries=True)
def view_page(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    view = saving.find_view(access, view_id)
    if view.layout:
        return records_page(request, access, view)
    query = seen_query(Reader(access), view)
    result = show_result(access, query, request.GET.get("chart", view.chart), view.name)
    can_summarize = can_open(access, result, query, can_mend(access, view))
    context = {"saved": view, "result": result, "can_edit": can_edit(access, view), "can_summarize": can_summarize}
    context["is_unquoted"] = query != view.query
    return render(request, "saved_views/view.html", context)


@room_page("GET", "POST", runs_queries=True)
def edit(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    if request.method == "POST":
        with saving.editing(access, view_id) as view:
            changes = edited(request, access, view.table_id, {"query": view.query, "chart": view.chart})
            saving.update_view(access, view_id, ViewPatch(**changes))
        return go_to(request, view_url(access, view_id), _("Saved"))
    view = saving.find_view(access, view_id)
    require_editor(access, view)
    holder = Holder(
        view.name, view_url(access, view_id), {"query": view.query, "chart": view.chart}, can_mend(access, view)
    )
    return editing_page(request, access, view.table_id, holder)


@room_page("GET", "POST")
def details(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    with saving.editing(access, view_id) as view:
        if request.method != "POST":
            return render(request, "saved_views/details.html", details_dialog(access, view))
        saving.update_view(access, view_id, ViewPatch(**changed_details(request, access, view)))
    return go_to(request, view_url(access, view_id), _("Saved"))


@room_page("POST")
def delete(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    saving.delete_view(access, view_id)
    return go_to(request, room_url("views:index", access), _("View deleted"))
