from uuid import UUID

from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.changes import access_rules
from chatrooms.tables.schemas import AccessRules


class AccessRulesView(RoomView):
    writes_room = True

    @operation(AccessRules)
    def get(self, table_id: UUID) -> AccessRules:
        """Read a table's access rules"""
        return access_rules.get_access_rules(self.access, table_id)

    @operation(AccessRules)
    def put(self, table_id: UUID, body: AccessRules) -> AccessRules:
        """Say who may read and write which rows and cells"""
        return access_rules.set_access_rules(self.access, table_id, body)

    @operation()
    def delete(self, table_id: UUID) -> None:
        """Remove a table's access rules"""
        access_rules.clear_access_rules(self.access, table_id)
