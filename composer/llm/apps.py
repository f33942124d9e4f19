from django.apps import AppConfig


class LlmConfig(AppConfig):
    name = "composer.llm"
    label = "llm"
    verbose_name = "Models"
