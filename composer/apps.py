from django.apps import AppConfig


class ComposerConfig(AppConfig):
    name = "composer"
    label = "composer"
    verbose_name = "Composer"
