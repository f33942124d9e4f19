from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.storage.measuring import measure_room
from chatrooms.tables.storage.schemas import StorageOut


class StorageView(RoomView):
    runs_queries = True

    @operation(StorageOut)
    def get(self) -> StorageOut:
        """Show what the room takes up, and how long things are kept"""
        return measure_room(self.access)
