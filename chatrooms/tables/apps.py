from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

from chatrooms.expressions.sql_functions import INSTALL_SQL


class TablesConfig(AppConfig):
    name = "chatrooms.tables"
    label = "tables"
    verbose_name = "Tables"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.accounts import departments, ownership
        from chatrooms.core.web.pages import sidebar
        from chatrooms.jobs.sweeps import every
        from chatrooms.tables import attachments, department_formulas
        from chatrooms.tables.changes import access_rules, dependencies, groups, hooks
        from chatrooms.tables.changes.transaction import announce_rights
        from chatrooms.tables.ownership import MODERATED_TABLE
        from chatrooms.tables.pages import navigation
        from chatrooms.tables.storage.erasing import DELETED_TABLES

        sidebar.add_section(navigation.SECTION)
        post_migrate.connect(_install_expression_helpers, sender=self)
        departments.register_formulas(department_formulas.of_tables)
        ownership.register(MODERATED_TABLE)
        ownership.on_access_change(groups.remove_leavers)
        ownership.on_access_change(announce_rights)
        hooks.on_recompile(dependencies.ACCESS_RULE, access_rules.broken_access_rules)
        every(attachments.SWEEP_SECONDS, attachments.purge_unused)
        lifetimes.register(DELETED_TABLES)


def _install_expression_helpers(using: str, **_signal: Any) -> None:
    """After every `migrate`, so that the database has the helpers that this release's expressions call."""
    with connections[using].cursor() as cursor:
        cursor.execute(INSTALL_SQL)
