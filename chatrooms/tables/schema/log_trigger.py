"""The trigger that fills the change log."""

from django.db import connection

from chatrooms.expressions.schema import Table

RUN_NUMBER_SQL = "current_setting('writes.run')::bigint"
USER_SQL = "current_setting('writes.user')::uuid"
NOW_SQL = "current_setting('writes.now')::timestamptz"


def install_log(table: Table) -> None:
    """Call once for a new table. The trigger names no column, so it outlives schema changes."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON {table.relation} FOR EACH ROW "
            f"WHEN (current_setting('writes.run', true) <> '') EXECUTE FUNCTION writes_log('{table.id}')"
        )
