from chatrooms.core.rest import operation
from composer.workflows import catalog, outlines, shapes
from composer.workflows.actors import find_actors_run, latest_runs
from composer.workflows.api.base import WorkflowView
from composer.workflows.control import open_waits
from composer.workflows.timeline import timeline
from composer.workflows.visibility import room_of


class NamesView(WorkflowView):
    @operation(list[str])
    def get(self, query: shapes.RoomQuery) -> list[str]:
        """List the names of the registered workflows"""
        return [workflow.name for workflow in catalog.list_workflows(room_of(self.caller, query.chatroom_id))]


class CatalogView(WorkflowView):
    @operation(list[shapes.CatalogEntry])
    def get(self, query: shapes.RoomQuery) -> list[shapes.CatalogEntry]:
        """List the registered workflows"""
        return list(map(outlines.catalog_entry, catalog.list_workflows(room_of(self.caller, query.chatroom_id))))


class DetailView(WorkflowView):
    @operation(shapes.WorkflowDetail)
    def get(self, name: str, query: shapes.RoomQuery) -> shapes.WorkflowDetail:
        """Read a registered workflow"""
        return outlines.workflow_detail(catalog.find_workflow(name, room_of(self.caller, query.chatroom_id)))


class PrimitivesView(WorkflowView):
    @operation(list[shapes.Primitive])
    def get(self) -> list[shapes.Primitive]:
        """List the step types"""
        return outlines.primitives(catalog.list_workflows(None))


class CapabilitiesView(WorkflowView):
    @operation(shapes.Capabilities)
    def get(self, query: shapes.RoomQuery) -> shapes.Capabilities:
        """List the step types, connectors and workflows"""
        return outlines.capabilities(room_of(self.caller, query.chatroom_id))


class AgentsView(WorkflowView):
    @operation(list[shapes.Agent])
    def get(self, query: shapes.TakeQuery) -> list[shapes.Agent]:
        """List the caller's actors, the last used first"""
        runs = latest_runs(self.caller).values_list("actor_id", "workflow_name")[: query.take]
        return [shapes.Agent(id=actor_id, description=name) for actor_id, name in runs]


class ActorView(WorkflowView):
    @operation(shapes.ActorSnapshot)
    def get(self, actor_id: str, query: shapes.ActorQuery) -> shapes.ActorSnapshot:
        """Read a run's state"""
        run = find_actors_run(self.caller, actor_id, query.run_id)
        snapshot = shapes.ActorSnapshot.of_run(run)
        snapshot.waiting = [
            shapes.WaitingStep(
                step_id=wait.step_id,
                suspension_type=wait.kind,
                signal_name=wait.signal_name,
                expires_at=wait.expires_at,
            )
            for wait in open_waits(run)
        ]
        return snapshot


class TimelineView(WorkflowView):
    @operation(list[shapes.TimelineEntry])
    def get(self, actor_id: str, query: shapes.TimelineQuery) -> list[shapes.TimelineEntry]:
        """Read what happened in a run, newest first"""
        return timeline(find_actors_run(self.caller, actor_id, query.run_id), query.take)
