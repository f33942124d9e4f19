"""The triggers that fill the change log."""

from django.db import connection

from chatrooms.expressions.schema import Table

RUN_NUMBER_SQL = "current_setting('writes.run')::bigint"
USER_SQL = "current_setting('writes.user')::uuid"
NOW_SQL = "current_setting('writes.now')::timestamptz"

_TRANSITIONS = {
    "insert": "NEW TABLE AS new_rows",
    "update": "OLD TABLE AS old_rows NEW TABLE AS new_rows",
    "delete": "OLD TABLE AS old_rows",
}


def install_log(table: Table) -> None:
    """Call once for a new table. The triggers name no column, so they outlive schema changes."""
    statements = (
        f"CREATE TRIGGER log_{operation} AFTER {operation} ON {table.relation} "
        f"REFERENCING {transitions} FOR EACH STATEMENT EXECUTE FUNCTION writes_log('{table.id}')"
        for operation, transitions in _TRANSITIONS.items()
    )
    with connection.cursor() as cursor:
        cursor.execute("; ".join(statements))
