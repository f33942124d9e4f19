from django.apps import AppConfig


class CommandsConfig(AppConfig):
    name = "commands"
    label = "commands"
    verbose_name = "Commands"

    def ready(self) -> None:
        from chatrooms.core.accounts import api_keys, departments, ownership
        from chatrooms.core.web.pages import sidebar
        from chatrooms.tables.changes.hooks import on_recompile
        from chatrooms.tables.pages.access.cases import say_conditions_with
        from chatrooms.tables.queries.words import tell_queries_with
        from chatrooms.tables.writes.hooks import command_names, on_replay
        from commands.authoring import catalog, dependencies
        from commands.department_formulas import of_commands
        from commands.execution import once, running
        from commands.language.words.expressions import access_rule_in_words
        from commands.language.words.queries import query_in_words
        from commands.ownership import PRIVATE_COMMAND
        from commands.pages import browsing

        sidebar.add_section(browsing.SECTION)
        on_recompile(dependencies.KIND, dependencies.recompile)
        api_keys.runnable_ids.register(catalog.runnable_ids)
        command_names.register(catalog.visible_names)
        departments.register_formulas(of_commands)
        ownership.register(PRIVATE_COMMAND)
        say_conditions_with(access_rule_in_words)
        tell_queries_with(query_in_words)
        on_replay("command", running.replay)
        on_replay(once.KIND, once.perform_once)
