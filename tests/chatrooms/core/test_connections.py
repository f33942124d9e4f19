import psycopg
import pytest
import redis
from django.db import OperationalError, connection

from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.models import Company
from chatrooms.core.storage.database import fetch_one
from tests.support.environment import POSTGRES
from tests.support.program import wait_for


def test_the_first_query_after_the_server_dropped_a_full_pool_succeeds():
    connection.close()
    held = [connection.pool.getconn() for _ in range(12)]
    pids = [each.info.backend_pid for each in held]
    for each in held:
        connection.pool.putconn(each)
    with psycopg.connect(POSTGRES.url) as other:
        other.execute("SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s::int[]) pid", [pids])

    assert not Company.objects.filter(name="absent").exists()


def test_the_servers_default_isolation_level_does_not_reach_our_connections():
    with psycopg.connect(POSTGRES.url, autocommit=True) as operator:
        operator.execute("ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'repeatable read'")
        try:
            connection.close()
            connection.pool.drain()
            assert fetch_one("SELECT current_setting('transaction_isolation')", []) == ("read committed",)
        finally:
            operator.execute("ALTER ROLE CURRENT_USER RESET default_transaction_isolation")


def test_a_limit_of_postgresql_is_not_taken_for_an_outage():
    with pytest.raises(OperationalError) as raised, connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(['1'] * 2000)}")
    assert as_refusal(raised.value).status == 413


@pytest.mark.parametrize("error", [redis.ReadOnlyError, redis.OutOfMemoryError, redis.BusyLoadingError])
def test_a_redis_that_refuses_commands_is_an_outage(error):
    assert as_refusal(error()).status == 503


def test_the_pool_soon_gives_up_the_connections_of_a_burst():
    connection.close()
    for each in [connection.pool.getconn() for _ in range(6)]:
        connection.pool.putconn(each)
    peak = connection.pool.get_stats()["pool_size"]
    wait_for(lambda: connection.pool.get_stats()["pool_size"] <= peak - 2)
