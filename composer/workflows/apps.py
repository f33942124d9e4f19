from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "composer.workflows"
    label = "workflows"
    verbose_name = "Workflows"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.accounts import departments, ownership
        from chatrooms.core.web.pages import sidebar
        from chatrooms.core.web.pages.waiting import SOURCES
        from chatrooms.jobs import leases, queue
        from chatrooms.tables.writes.approvals.decisions import run_decided
        from chatrooms.tables.writes.engine.gates import run_held
        from commands.plans.parts.base import register
        from composer.workflows.department_formulas import of_workflows
        from composer.workflows.engine import held, job
        from composer.workflows.ownership import SAVED_WORKFLOW, UNFINISHED_RUN
        from composer.workflows.pages import navigation, waiting
        from composer.workflows.plans import Workflows
        from composer.workflows.storage import abandoning, waking
        from composer.workflows.storage.lifetimes import WORKFLOW_RUNS, memory_still_needed

        sidebar.add_section(navigation.SECTION)
        SOURCES.append(waiting.SOURCE)
        waking.advance_run.register(job.advance_run)
        import_module("composer.workflows.steps")
        leases.on_lost(waking.LEASE_PREFIX, waking.take_over)
        run_decided.connect(held.on_decision)
        run_held.connect(abandoning.on_held)
        register(Workflows())
        departments.register_formulas(of_workflows)
        ownership.register(SAVED_WORKFLOW)
        ownership.register(UNFINISHED_RUN)
        lifetimes.register(WORKFLOW_RUNS)
        lifetimes.spare_what_is_named_in(memory_still_needed, "content")
        queue.preload("composer.workflows.engine.roles.conversation")
