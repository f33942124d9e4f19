from typing import Any

from django.apps import AppConfig
from django.db import connections, models
from django.db.models.signals import post_migrate

from chatrooms.core import folding


class CoreConfig(AppConfig):
    name = "chatrooms.core"
    label = "core"
    verbose_name = "People and rooms"

    def ready(self) -> None:
        from chatrooms.core.accounts import ownership
        from chatrooms.core.pages import setup
        from chatrooms.core.rooms import members

        setup.add_step(setup.COMPANY_STEP)
        ownership.register(members.OWNED_ROOM)
        models.CharField.register_lookup(folding.Folded)
        models.TextField.register_lookup(folding.Folded)
        post_migrate.connect(_install_folding, sender=self)


def _install_folding(using: str, **_signal: Any) -> None:
    with connections[using].cursor() as cursor:
        cursor.execute(folding.INSTALL_SQL)
