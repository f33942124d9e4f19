from uuid import UUID

from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.writes.approvals import rules
from chatrooms.tables.writes.schemas import ApprovalRuleSpec


class ApprovalRuleView(RoomView):
    writes_room = True

    @operation(ApprovalRuleSpec)
    def get(self, table_id: UUID) -> ApprovalRuleSpec:
        """Read a table's approval rule"""
        return rules.get_approval_rule(self.access, table_id)

    @operation(ApprovalRuleSpec)
    def put(self, table_id: UUID, body: ApprovalRuleSpec) -> ApprovalRuleSpec:
        """Make matching writes to a table wait for approval"""
        return rules.set_approval_rule(self.access, table_id, body)

    @operation()
    def delete(self, table_id: UUID) -> None:
        """Remove a table's approval rule"""
        rules.clear_approval_rule(self.access, table_id)
