from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.writes.feed.following import read_changes
from chatrooms.tables.writes.feed.schemas import ChangePage, ChangeQuery


class ChangesView(RoomView):
    reading_scopes = ("read",)
    runs_queries = True

    @operation(ChangePage)
    def get(self, query: ChangeQuery) -> ChangePage:
        """Follow the changes to the records that I may read"""
        return read_changes(self.access, query)
