from uuid import UUID

from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import Listing, Paging, RoomView, operation
from composer.workflows import saving
from composer.workflows.schemas import SavedOut, SaveRequest


class SavedWorkflowsView(RoomView):
    @operation(Listing[SavedOut])
    def get(self, query: Paging) -> Listing[SavedOut]:
        """List the room's saved workflows"""
        return page_of(saving.saved_workflows(self.access), query, SavedOut.of, "name")

    @operation(SavedOut, status=201)
    def post(self, body: SaveRequest) -> SavedOut:
        """Save a workflow in the room"""
        return SavedOut.of(saving.save_workflow(self.access, body.yaml, replace=body.replace))


class SavedWorkflowView(RoomView):
    @operation(SavedOut)
    def get(self, workflow_id: UUID) -> SavedOut:
        """Read a saved workflow"""
        return SavedOut.of(saving.get_saved(self.access, workflow_id))

    @operation()
    def delete(self, workflow_id: UUID) -> None:
        """Delete a saved workflow"""
        saving.delete_workflow(self.access, workflow_id)
