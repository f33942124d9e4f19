from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete


class LlmConfig(AppConfig):
    name = "composer.llm"
    label = "llm"
    verbose_name = "Models and quotas"

    def ready(self) -> None:
        from chatrooms.jobs.queue import preload

        preload("composer.llm.calls.asking")
        post_delete.connect(self._forget_department, sender="core.Department")

    def _forget_department(self, instance: Any, **_signal: Any) -> None:
        for model in ("Quota", "Usage"):
            self.get_model(model)._default_manager.filter(scope="department", scope_id=instance.pk).delete()
