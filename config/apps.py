from django.apps import AppConfig
from django.contrib.sessions.backends.db import SessionStore


class ProjectConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        from chatrooms.jobs.sweeps import every

        every(3600, forget_expired_sessions)


def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
