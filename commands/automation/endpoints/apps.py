from django.apps import AppConfig
from django.db.models.signals import post_save


class EndpointsConfig(AppConfig):
    name = "commands.automation.endpoints"
    label = "endpoints"

    def ready(self) -> None:
        from chatrooms.core.accounts import ownership
        from chatrooms.jobs import sweeps
        from commands.automation.endpoints import publishers
        from commands.automation.endpoints.webhooks import calls

        ownership.register(publishers.OWNED)
        post_save.connect(publishers.after_revision, sender="commands.CommandRevision")
        sweeps.every(calls.SWEEP_SECONDS, calls.prune_all)
