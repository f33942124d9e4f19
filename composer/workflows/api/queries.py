from chatrooms.core.web.rest import operation
from composer.workflows import catalog, outlines, schemas
from composer.workflows.api.base import WorkflowView
from composer.workflows.permissions import room_of
from composer.workflows.runs.control import open_waits
from composer.workflows.runs.timeline import timeline
from composer.workflows.storage.actors import find_actors_run, latest_runs


class NamesView(WorkflowView):
    @operation(list[str])
    def get(self, query: schemas.RoomQuery) -> list[str]:
        """List the names of the registered workflows"""
        return [workflow.name for workflow in catalog.list_workflows(room_of(self.caller, query.chatroom_id))]


class CatalogView(WorkflowView):
    @operation(list[schemas.CatalogEntry])
    def get(self, query: schemas.RoomQuery) -> list[schemas.CatalogEntry]:
        """List the registered workflows"""
        return list(map(outlines.catalog_entry, catalog.list_workflows(room_of(self.caller, query.chatroom_id))))


class DetailView(WorkflowView):
    @operation(schemas.WorkflowDetail)
    def get(self, name: str, query: schemas.RoomQuery) -> schemas.WorkflowDetail:
        """Read a registered workflow"""
        return outlines.workflow_detail(catalog.find_workflow(name, room_of(self.caller, query.chatroom_id)))


class PrimitivesView(WorkflowView):
    @operation(list[schemas.Primitive])
    def get(self) -> list[schemas.Primitive]:
        """List the step types"""
        return outlines.primitives(catalog.list_workflows(None))


class CapabilitiesView(WorkflowView):
    @operation(schemas.Capabilities)
    def get(self, query: schemas.RoomQuery) -> schemas.Capabilities:
        """List the step types, connectors and workflows"""
        return outlines.capabilities(room_of(self.caller, query.chatroom_id))


class AgentsView(WorkflowView):
    @operation(list[schemas.Agent])
    def get(self, query: schemas.TakeQuery) -> list[schemas.Agent]:
        """List the caller's actors, the last used first"""
        runs = latest_runs(self.caller).values_list("actor_id", "workflow_name")[: query.take]
        return [schemas.Agent(id=actor_id, description=name) for actor_id, name in runs]


class ActorView(WorkflowView):
    @operation(schemas.ActorSnapshot)
    def get(self, actor_id: str, query: schemas.ActorQuery) -> schemas.ActorSnapshot:
        """Read a run's state"""
        run = find_actors_run(self.caller, actor_id, query.run_id)
        snapshot = schemas.ActorSnapshot.of_run(run)
        snapshot.waiting = [
            schemas.WaitingStep(
                step_id=wait.step_id,
                suspension_type=wait.kind,
                signal_name=wait.signal_name,
                expires_at=wait.expires_at,
            )
            for wait in open_waits(run)
        ]
        return snapshot


class TimelineView(WorkflowView):
    @operation(list[schemas.TimelineEntry])
    def get(self, actor_id: str, query: schemas.TimelineQuery) -> list[schemas.TimelineEntry]:
        """Read what happened in a run, newest first"""
        return timeline(find_actors_run(self.caller, actor_id, query.run_id), query.take)
