import psycopg
from django.db import connection

from chatrooms.core.models import Company
from tests.support.environment import POSTGRES


def test_the_first_query_after_the_server_dropped_a_full_pool_succeeds():
    connection.close()
    held = [connection.pool.getconn() for _ in range(12)]
    pids = [each.info.backend_pid for each in held]
    for each in held:
        connection.pool.putconn(each)
    with psycopg.connect(POSTGRES.url) as other:
        other.execute("SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s::int[]) pid", [pids])

    assert not Company.objects.filter(name="absent").exists()
