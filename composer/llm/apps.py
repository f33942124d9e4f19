from django.apps import AppConfig


class LlmConfig(AppConfig):
    name = "composer.llm"
    label = "llm"
    verbose_name = "Models and quotas"

    def ready(self) -> None:
        from chatrooms.jobs.queue import preload

        preload("composer.llm.calls.asking")
