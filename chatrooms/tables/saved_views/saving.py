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
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import require_editor, visible_views
from chatrooms.tables.saved_views.schemas import ViewOut, ViewPatch, ViewSpec


def list_views(access: RoomAccess, paging: Paging) -> Listing[ViewOut]:
    reader = Reader(access)
    return page_of(visible_views(access), paging, lambda view: show_view(reader, view), order="name")


def find_view(access: RoomAccess, view_id: UUID) -> SavedView:
    return _one(visible_views(access), view_id)


def show_view(reader: Reader, view: SavedView) -> ViewOut:
    query, problem = None, None
    try:
        query = shown(compile_query(view.query, reader).stored, reader.snapshot)
    except Refusal as refusal:
        problem = Unshown.of(reader.access, view.query, refusal).problem
    common = sharing.described(reader.access, view)
    return ViewOut(**common, table_id=view.table_id, query=query, chart=view.chart, problem=problem)


def create_view(access: RoomAccess, spec: ViewSpec) -> SavedView:
    access.require_writable()
    view = SavedView(chatroom_id=access.room_id, author_id=access.user_id, **spec.model_dump(exclude={"query"}))
    _set_query(access, view, spec.query)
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
        view.chart = patch.chart or view.chart
        sharing.save(view)
        return view


def delete_view(access: RoomAccess, view_id: UUID) -> None:
    with editing(access, view_id) as view:
        sharing.delete(view)


def _set_query(access: RoomAccess, view: SavedView, query: Mapping[str, Any]) -> None:
    compiled = compile_query(query, Reader(access))
    view.query, view.table_id = compiled.stored, UUID(compiled.table.id)


def _one(views: QuerySet[SavedView], view_id: UUID) -> SavedView:
    view = views.filter(id=view_id).first()
    if view is None:
        raise NOT_FOUND(_("View not found."))
    return view
