from django.apps import AppConfig


class WritesConfig(AppConfig):
    name = "chatrooms.tables.writes"
    label = "writes"
    verbose_name = "Runs and deliveries"

    def ready(self) -> None:
        from chatrooms.jobs.sweeps import every
        from chatrooms.tables.hooks import on_recompile
        from chatrooms.tables.writes import delivery, pruning, records, rules, staging, undo
        from chatrooms.tables.writes.handlers import on_replay

        on_replay("create", records.create)
        on_replay("update", records.update)
        on_replay("delete", records.delete)
        on_replay("bulk", staging.replay)
        on_replay("import", staging.replay)
        on_replay("undo", undo.undo)
        on_recompile(rules.DEPENDENT, rules.broken_rules)
        every(delivery.SWEEP_SECONDS, delivery.sweep)
        every(pruning.SWEEP_SECONDS, pruning.prune)
