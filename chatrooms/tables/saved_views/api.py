from uuid import UUID

from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import saving
from chatrooms.tables.saved_views.schemas import ViewOut, ViewPatch, ViewSpec


class SavedViewsView(RoomView):
    reading_scopes = ("read", "manage")

    @operation(Listing[ViewOut])
    def get(self, query: Paging) -> Listing[ViewOut]:
        """List your own and the shared views"""
        return saving.list_views(self.access, query)

    @operation(ViewOut, status=201)
    def post(self, body: ViewSpec) -> ViewOut:
        """Save a query as a view"""
        return saving.show_view(Reader(self.access), saving.create_view(self.access, body))


class SavedViewView(RoomView):
    reading_scopes = ("read", "manage")

    @operation(ViewOut)
    def get(self, view_id: UUID) -> ViewOut:
        """Read a view"""
        return saving.show_view(Reader(self.access), saving.find_view(self.access, view_id))

    @operation(ViewOut)
    def patch(self, view_id: UUID, body: ViewPatch) -> ViewOut:
        """Change a view"""
        return saving.show_view(Reader(self.access), saving.update_view(self.access, view_id, body))

    @operation()
    def delete(self, view_id: UUID) -> None:
        """Delete a view"""
        saving.delete_view(self.access, view_id)
