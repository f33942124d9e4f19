from django.apps import AppConfig


class WritesConfig(AppConfig):
    name = "chatrooms.tables.writes"
    label = "writes"
    verbose_name = "Runs and deliveries"

    def ready(self) -> None:
        from chatrooms.core import ownership
        from chatrooms.jobs.sweeps import every
        from chatrooms.tables.hooks import on_recompile
        from chatrooms.tables.writes import approvers, delivery, pruning, records, rules, staging, undo
        from chatrooms.tables.writes.handlers import on_replay
        from chatrooms.tables.writes.ownership import APPROVAL_RULE

        on_replay("create", records.create)
        on_replay("update", records.update)
        on_replay("delete", records.delete)
        on_replay("bulk", staging.replay)
        on_replay("import", staging.replay)
        on_replay("undo", undo.undo)
        on_recompile(rules.DEPENDENT, rules.broken_rules)
        ownership.register(APPROVAL_RULE)
        ownership.on_access_change(approvers.follow_rule)
        every(approvers.SWEEP_SECONDS, approvers.pass_on_stranded)
        every(delivery.SWEEP_SECONDS, delivery.sweep)
        every(pruning.SWEEP_SECONDS, pruning.prune)
