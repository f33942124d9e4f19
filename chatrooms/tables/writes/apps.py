from django.apps import AppConfig
from django.db.models.signals import post_migrate


class WritesConfig(AppConfig):
    name = "chatrooms.tables.writes"
    label = "writes"
    verbose_name = "Runs and deliveries"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.accounts import departments, ownership
        from chatrooms.core.web.pages import sidebar
        from chatrooms.jobs.mail.outgoing import on_mail
        from chatrooms.jobs.outbox.handlers import on_delivery
        from chatrooms.jobs.sweeps import every
        from chatrooms.tables.changes.hooks import on_recompile
        from chatrooms.tables.writes import sql
        from chatrooms.tables.writes.approvals import department_formulas, rules
        from chatrooms.tables.writes.approvals.ownership import APPROVAL_RULE
        from chatrooms.tables.writes.edits import bulk, ranges, records
        from chatrooms.tables.writes.engine import approvers, checks
        from chatrooms.tables.writes.hooks import on_replay
        from chatrooms.tables.writes.log import pruning
        from chatrooms.tables.writes.log.lifetimes import RUNS, spare_what_waits
        from chatrooms.tables.writes.pages import digests, navigation
        from chatrooms.tables.writes.undo import undoing

        post_migrate.connect(sql.install, sender=self)
        sidebar.add_link(navigation.INBOX)
        sidebar.add_link(navigation.RUNS)
        on_replay("create", records.create)
        on_replay("update", records.update)
        on_replay("delete", records.delete)
        on_replay("bulk", bulk.replay)
        on_replay("import", bulk.replay)
        on_replay("cells", bulk.replay)
        on_replay(bulk.UPSERT, bulk.replay)
        on_replay("bulk_delete", ranges.delete)
        on_replay("undo", undoing.undo)
        on_recompile(rules.DEPENDENT, rules.broken_rules)
        departments.register_formulas(department_formulas.of_approval_rules)
        ownership.register(APPROVAL_RULE)
        ownership.on_access_change(approvers.follow_rule)
        on_delivery(checks.PASS_ON, approvers.pass_on)
        on_mail(digests.HANDLER, digests.send)
        every(digests.SWEEP_SECONDS, digests.sweep)
        every(approvers.SWEEP_SECONDS, approvers.pass_on_stranded)
        every(pruning.SWEEP_SECONDS, pruning.prune)
        lifetimes.register(RUNS)
        spare_what_waits()
