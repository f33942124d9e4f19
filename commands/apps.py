from django.apps import AppConfig


class CommandsConfig(AppConfig):
    name = "commands"
    label = "commands"
    verbose_name = "Commands"

    def ready(self) -> None:
        from chatrooms.core import ownership
        from chatrooms.tables.hooks import on_recompile
        from chatrooms.tables.writes.handlers import on_replay
        from commands import execution, upkeep
        from commands.ownership import PRIVATE_COMMAND

        on_recompile(upkeep.KIND, upkeep.recompile)
        ownership.register(PRIVATE_COMMAND)
        on_replay("command", execution.replay)
