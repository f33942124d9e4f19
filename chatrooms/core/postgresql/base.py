import select
from typing import Any

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool | None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Check a pooled connection, and replace the whole pool if it is dead.

        `CONN_HEALTH_CHECKS` would try them one by one with growing pauses, and time out after five.
        """
        connection = super().get_new_connection(conn_params)
        pool = self.pool
        if not pool or _is_quiet(connection):
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            pool.drain()
            pool.putconn(connection)
            return super().get_new_connection(conn_params)
        return connection

    def validate_no_broken_transaction(self) -> None:
        """Clearing up after a lost connection must not hide that outage behind a programming error."""
        if self.needs_rollback and (self.connection is None or self.connection.closed):
            raise OperationalError("The connection was lost in a transaction.")
        super().validate_no_broken_transaction()


def _is_quiet(connection: psycopg.Connection[Any]) -> bool:
    """A server that stops, or a keepalive that fails, leaves something to read. Looking costs no round trip."""
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    return not waiting.poll(0)
