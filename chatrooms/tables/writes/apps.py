from django.apps import AppConfig


class WritesConfig(AppConfig):
    name = "chatrooms.tables.writes"
    label = "writes"
    verbose_name = "Runs and deliveries"
