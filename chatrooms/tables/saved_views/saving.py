"""Making, reading, changing and deleting saved views."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.paging import page_of
from chatrooms.tables.charts.problems import Unshown
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.layouts.state import can_sort_by
from chatrooms.tables.saved_views.layouts.storing import (
    Commands,
    require_drawable,
    require_listing,
    shown_layout,
    stored_layout,
)
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import require_editor, visible_views
from chatrooms.tables.saved_views.quoting import seen_query
from chatrooms.tables.saved_views.schemas import Layout, ViewOut, ViewPatch, ViewSpec


def list_views(access: RoomAccess, paging: Paging) -> Listing[ViewOut]:
    reader, commands = Reader(access), Commands(access)
    return page_of(visible_views(access), paging, lambda view: show_view(reader, view, commands), order="name")


def find_view(access: RoomAccess, view_id: UUID) -> SavedView:
    return _one(visible_views(access), view_id)


def runnable_query(reader: Reader, view: SavedView) -> dict[str, Any]:
    """By ids, as this person may be told of it. It refuses a view that they cannot run."""
    query = view.query
    if view.layout:
        sheet = Sheet.seen_by(reader, view.table_id)
        require_drawable(sheet, view.layout)
        # The same records are shown without a sort whose column is gone or hidden.
        query = query | {"order_by": [term for term in query.get("order_by", ()) if can_sort_by(sheet, term)] or None}
    return compile_query(seen_query(reader, view, query), reader).stored


def layout_of(view: SavedView) -> dict[str, Any]:
    if view.layout is None:
        raise NOT_FOUND(_("This view is not a grid, a board or a calendar."))
    return dict(view.layout)


def why_unshown(access: RoomAccess, view: SavedView, refusal: Refusal) -> Unshown:
    needed = {"query": view.query, "by": (view.layout or {}).get("by")}
    return Unshown.of(access, needed, refusal, view.name)


def show_view(reader: Reader, view: SavedView, commands: Commands | None = None) -> ViewOut:
    query, layout, problem = None, None, None
    try:
        query = shown(runnable_query(reader, view), reader.snapshot)
        if view.layout:
            layout = shown_layout(
                Sheet.seen_by(reader, view.table_id), view.layout, commands or Commands(reader.access)
            )
    except Refusal as refusal:
        problem = why_unshown(reader.access, view, refusal).problem
    common = sharing.described(reader.access, view)
    return ViewOut(**common, table_id=view.table_id, query=query, chart=view.chart, layout=layout, problem=problem)


def create_view(access: RoomAccess, spec: ViewSpec) -> SavedView:
    access.require_writable()
    details = spec.model_dump(exclude={"query", "layout"})
    view = SavedView(chatroom_id=access.room_id, author_id=access.user_id, **details)
    _set_query(access, view, spec.query)
    _set_layout(access, view, spec.layout)
    sharing.save(view)
    return view


@contextmanager
def editing(access: RoomAccess, view_id: UUID) -> Iterator[SavedView]:
    """The view as it is now. Nobody else changes it meanwhile."""
    with transaction.atomic():
        view = _one(visible_views(access).select_for_update(), view_id)
        require_editor(access, view)
        yield view


def update_view(access: RoomAccess, view_id: UUID, patch: ViewPatch) -> SavedView:
    with editing(access, view_id) as view:
        sharing.apply_patch(access, view, patch)
        if patch.query is not None:
            _set_query(access, view, patch.query)
        if "layout" in patch.model_fields_set:
            _set_layout(access, view, patch.layout)
        elif view.layout and patch.query is not None:
            sheet = Sheet.open(access, view.table_id)
            require_listing(sheet, view.query)
            require_drawable(sheet, view.layout)
        view.chart = patch.chart or view.chart
        sharing.save(view)
        return view


def delete_view(access: RoomAccess, view_id: UUID) -> None:
    with editing(access, view_id) as view:
        sharing.delete(view)


def _set_query(access: RoomAccess, view: SavedView, query: Mapping[str, Any]) -> None:
    compiled = compile_query(query, Reader(access))
    view.query, view.table_id = compiled.stored, UUID(compiled.table.id)


def _set_layout(access: RoomAccess, view: SavedView, layout: Layout | None) -> None:
    if layout is None:
        view.layout = None
        return
    sheet = Sheet.open(access, view.table_id)
    require_listing(sheet, view.query)
    view.layout = stored_layout(sheet, layout, view.layout)


def _one(views: QuerySet[SavedView], view_id: UUID) -> SavedView:
    view = views.filter(id=view_id).first()
    if view is None:
        raise NOT_FOUND(_("View not found."))
    return view
