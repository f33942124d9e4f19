"""Follows a renamed option in the queries of tiles."""

from collections.abc import Mapping
from uuid import UUID

from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.options import with_options_renamed
from commands.dashboards.models import Dashboard


def follow_in_tiles(room_id: UUID, column_id: str, renamed: Mapping[str, str]) -> None:
    for dashboard in Dashboard.objects.filter(chatroom_id=room_id).order_by("id").select_for_update():
        if (tiles := with_options_renamed(dashboard.tiles, column_id, renamed)) != dashboard.tiles:
            dashboard.tiles = tiles
            sharing.save(dashboard)
