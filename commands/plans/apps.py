from django.apps import AppConfig


class PlansConfig(AppConfig):
    name = "commands.plans"
    label = "plans"
    verbose_name = "Plans"

    def ready(self) -> None:
        from chatrooms.core.pages.hooks import template_page
        from chatrooms.jobs import sweeps
        from chatrooms.tables.changes.hooks import watch_things
        from chatrooms.timeline.cards import sources
        from commands.plans.engine import journal
        from commands.plans.history import by_hand, cards
        from commands.plans.pages import room_templates
        from commands.plans.parts import automation, rules
        from commands.plans.parts.base import register
        from commands.plans.parts.commands import Commands
        from commands.plans.parts.tables import COLUMNS, TABLES

        register(rules.Groups(), TABLES, COLUMNS, rules.Access(), rules.Tags(), automation.ApiTools(), Commands())
        register(rules.Approval(), automation.Triggers(), automation.Schedules())
        sweeps.every(journal.SWEEP_SECONDS, journal.prune)
        watch_things.register(by_hand.watch)
        sources.register(cards.PLANS)
        template_page.register(room_templates.template_page)
