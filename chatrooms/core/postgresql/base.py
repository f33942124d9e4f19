import select
from typing import Any

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

# Set once connected, because poolers refuse them as start-up options.
SESSION_SETTINGS = """
    -- Compiling a query to machine code costs more than any query here runs for.
    SET jit = off;
    -- A write must see what was committed while it waited for its locks, whatever the server's default.
    SET default_transaction_isolation = 'read committed';
    -- By default, a host that vanishes in mid-write keeps its tables locked for two hours.
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
"""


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

    def _configure_connection(self, connection: psycopg.Connection[Any]) -> bool:
        """The pool calls this once for each new connection. Django's signal comes each time that one is borrowed."""
        connection.execute(SESSION_SETTINGS)
        return super()._configure_connection(connection)  # type: ignore[misc]

    def validate_no_broken_transaction(self) -> None:
        """Clearing up after a lost connection must not hide that outage behind a programming error."""
        if self.needs_rollback and (self.connection is None or self.connection.closed):
            raise OperationalError("The connection was lost in a transaction.")
        super().validate_no_broken_transaction()


def _is_quiet(connection: psycopg.Connection[Any]) -> bool:
    """Whether the connection has nothing to read, which is checked without a round trip.

    A stopped server or a failed keepalive leaves an error to read.
    """
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    return not waiting.poll(0)
