from django.apps import AppConfig


class OAuthConfig(AppConfig):
    name = "commands.automation.oauth"
    label = "oauth"

    def ready(self) -> None:
        from chatrooms.jobs.sweeps import every
        from commands.automation.oauth.grants import forget_ended

        every(3600, forget_ended)
