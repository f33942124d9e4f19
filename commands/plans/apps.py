from django.apps import AppConfig


class PlansConfig(AppConfig):
    name = "commands.plans"
    label = "plans"
    verbose_name = "Plans"

    def ready(self) -> None:
        from chatrooms.jobs import sweeps
        from commands.plans.engine import journal
        from commands.plans.parts import automation, rules
        from commands.plans.parts.base import register
        from commands.plans.parts.commands import Commands
        from commands.plans.parts.tables import COLUMNS, TABLES

        register(rules.Groups(), TABLES, COLUMNS, rules.Access(), rules.Tags(), automation.ApiTools(), Commands())
        register(rules.Approval(), automation.Triggers(), automation.Schedules())
        sweeps.every(journal.SWEEP_SECONDS, journal.prune)
