from django.apps import AppConfig


class TablesConfig(AppConfig):
    name = "chatrooms.tables"
    label = "tables"
    verbose_name = "Tables"
