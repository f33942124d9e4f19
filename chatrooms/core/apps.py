from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "chatrooms.core"
    label = "core"
    verbose_name = "People and rooms"
