from uuid import UUID

from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.saved_views.schemas import ShareableOut
from commands.dashboards import saving
from commands.dashboards.descriptions import describe_dashboard, list_dashboards
from commands.dashboards.schemas import DashboardOut, DashboardPatch, DashboardSpec, TilePatch, TileSpec


class DashboardsView(RoomView):
    reading_scopes = ("read", "manage")

    @operation(Listing[ShareableOut])
    def get(self, query: Paging) -> Listing[ShareableOut]:
        """List your own and the shared dashboards"""
        return list_dashboards(self.access, query)

    @operation(DashboardOut, status=201)
    def post(self, body: DashboardSpec) -> DashboardOut:
        """Create a dashboard"""
        return describe_dashboard(self.access, saving.create_dashboard(self.access, body))


class DashboardView(RoomView):
    reading_scopes = ("read", "manage")

    @operation(DashboardOut)
    def get(self, dashboard_id: UUID) -> DashboardOut:
        """Read a dashboard"""
        return describe_dashboard(self.access, saving.find_dashboard(self.access, dashboard_id))

    @operation(DashboardOut)
    def patch(self, dashboard_id: UUID, body: DashboardPatch) -> DashboardOut:
        """Change a dashboard, or replace its filters or tiles"""
        return describe_dashboard(self.access, saving.update_dashboard(self.access, dashboard_id, body))

    @operation()
    def delete(self, dashboard_id: UUID) -> None:
        """Delete a dashboard"""
        saving.delete_dashboard(self.access, dashboard_id)


class TilesView(RoomView):
    @operation(DashboardOut, status=201)
    def post(self, dashboard_id: UUID, body: TileSpec) -> DashboardOut:
        """Add a tile at the end of a dashboard"""
        return describe_dashboard(self.access, saving.add_tile(self.access, dashboard_id, body))


class TileView(RoomView):
    @operation(DashboardOut)
    def patch(self, dashboard_id: UUID, tile_id: str, body: TilePatch) -> DashboardOut:
        """Change or move one tile"""
        return describe_dashboard(self.access, saving.update_tile(self.access, dashboard_id, tile_id, body))

    @operation()
    def delete(self, dashboard_id: UUID, tile_id: str) -> None:
        """Remove a tile"""
        saving.remove_tile(self.access, dashboard_id, tile_id)
