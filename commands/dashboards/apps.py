from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "commands.dashboards"
    label = "dashboards"
    verbose_name = "Dashboards"

    def ready(self) -> None:
        from chatrooms.core.accounts import departments
        from chatrooms.core.web.pages import sidebar
        from chatrooms.tables.changes.hooks import option_followers
        from chatrooms.tables.queries import words
        from chatrooms.tables.saved_views.layouts import hooks
        from commands.dashboards import card_moves, department_formulas, options, plan_parts
        from commands.dashboards.pages import browsing
        from commands.language.words.queries import filter_in_words
        from commands.plans.parts.base import register

        sidebar.add_section(browsing.SECTION)
        register(plan_parts.Views(), plan_parts.Dashboards())
        hooks.command_names.register(card_moves.command_names)
        hooks.record_commands.register(card_moves.record_commands)
        hooks.run_move.register(card_moves.run_move)
        departments.register_formulas(department_formulas.of_dashboards)
        option_followers.append(options.follow_in_tiles)
        words.filter_in_words.register(filter_in_words)
