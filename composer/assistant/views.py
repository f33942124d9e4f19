"""A question may start from a saved view. A view's filter can quote records, so it is joined on only when it is run."""

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import visible_views
from chatrooms.tables.saved_views.quoting import seen_query
from composer.schemas import Json
from composer.threads.items import Answer


def source_view(reader: Reader, written: Json) -> SavedView | None:
    """The view that the innermost `from` names. A table of that name comes first, and then the person's own view."""
    while isinstance(name := written.get("from"), dict):
        written = name
    if not isinstance(name, str) or any(each.name == name and reader.can_read(each) for each in reader.snapshot.tables):
        return None
    view = visible_views(reader.access).filter(name=name).order_by("shared").first()
    return None if view is None or check_query(view.query, reader).report.found else view


def without_source(query: Json, written: Json) -> Json:
    """`query`, down to where `written` names its source."""
    own = {key: value for key, value in query.items() if key != "from"}
    inner = written["from"]
    return {**own, "from": without_source(query["from"], inner)} if isinstance(inner, dict) else own


def with_source(query: Json, source: Json) -> Json:
    return {**query, "from": with_source(query["from"], source) if "from" in query else source}


def query_of(access: RoomAccess, answer: Answer) -> Json:
    if answer.view_id is None:
        return answer.query
    if view := visible_views(access).filter(id=answer.view_id).first():
        source = seen_query(Reader(access), view)
        return with_source(answer.query, source) if answer.query else source
    raise NOT_FOUND(_("The view that this answer reads is no longer there."))
