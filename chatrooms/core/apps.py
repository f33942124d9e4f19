from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db import connections, models
from django.db.models.signals import post_migrate

from chatrooms.core import folding


class CoreConfig(AppConfig):
    name = "chatrooms.core"
    label = "core"
    verbose_name = "People and rooms"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.accounts import ownership
        from chatrooms.core.accounts.lifetimes import NOTIFICATIONS
        from chatrooms.core.pages import lifetime_setup, mail_setup, setup, sign_in
        from chatrooms.core.rooms import members

        setup.add_step(setup.COMPANY_STEP)
        setup.add_step(mail_setup.STEP)
        setup.add_step(lifetime_setup.STEP)
        lifetimes.register(NOTIFICATIONS)
        user_logged_in.connect(sign_in.note_language)
        ownership.register(members.OWNED_ROOM)
        models.CharField.register_lookup(folding.Folded)
        models.TextField.register_lookup(folding.Folded)
        post_migrate.connect(_install_folding, sender=self)


def _install_folding(using: str, **_signal: Any) -> None:
    with connections[using].cursor() as cursor:
        cursor.execute(folding.INSTALL_SQL)
