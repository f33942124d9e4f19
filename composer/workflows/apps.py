from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "composer.workflows"
    label = "workflows"
    verbose_name = "Workflows"

    def ready(self) -> None:
        from chatrooms.core.accounts import ownership
        from chatrooms.jobs import leases, queue
        from chatrooms.tables.writes.approvals.decisions import run_decided
        from composer.workflows.engine import held
        from composer.workflows.ownership import SAVED_WORKFLOW, UNFINISHED_RUN
        from composer.workflows.storage import waking

        import_module("composer.workflows.steps")
        leases.on_lost(waking.LEASE_PREFIX, waking.take_over)
        run_decided.connect(held.on_decision)
        ownership.register(SAVED_WORKFLOW)
        ownership.register(UNFINISHED_RUN)
        queue.preload("composer.workflows.engine.roles.conversation")
