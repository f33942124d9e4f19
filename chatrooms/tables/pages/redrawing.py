"""Draws a page again if a column changed while its values were being read."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import rereading
from chatrooms.tables.schema.snapshot import SnapshotTable

View = Callable[..., HttpResponse]


def redrawn(view: View) -> View:
    """Run the view again when `require_current` finds that its sheet is older than the records that it read."""

    @wraps(view)
    def answer(request: HttpRequest, access: RoomAccess, table_id: UUID, **parameters: Any) -> HttpResponse:
        def draw(reader: Reader, _table: SnapshotTable) -> HttpResponse:
            return view(request, replace(access, schema_version=reader.snapshot.version), table_id, **parameters)

        return rereading(access, table_id, draw)

    return answer
