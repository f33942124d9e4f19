"""A query past a limit is stopped and named, and a heavy one holds up nothing else."""

import psycopg
import pytest

from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column
from tests.access.sales import fails_if
from tests.support.environment import POSTGRES
from tests.support.program import wait_for
from tests.support.queries import named, rows, send, totals
from tests.support.slow_reads import slow_to_read
from tests.support.tables import column, ok, refused

# It runs for as long as the test keeps the table Brake locked.
HEAVY = totals("Orders", Sales="sum($rows.Total)", Brake="max(records('Brake').N)")
_STUCK = """
    SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'relation'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@pytest.fixture
def brake(cast, orders, sheet):
    table_id = sheet("Brake", column("N", "integer")).id
    with psycopg.connect(POSTGRES.url) as other:
        other.execute(f"LOCK {room_snapshot(cast.owner.access).table(table_id).relation}")
        yield other


def download(cast, query):
    return cast.owner.post(f"{cast.url}/query/export", {"query": query})


def test_a_query_is_stopped_at_its_time_limit(cast, brake, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.sql.READ_SECONDS", 0.2)
    monkeypatch.setattr("chatrooms.tables.transfer.limits.DOWNLOAD_SECONDS", 0.3)
    for response, seconds in ((send(cast.owner, HEAVY), 0.2), (download(cast, HEAVY), 0.3)):
        detail = refused(response, 422, "query_failed")
        assert detail["limit"] == "time" and f"{seconds} seconds" in detail["message"]
    brake.rollback()
    assert rows(cast.owner, HEAVY) == [["7.50", None]]


def test_a_query_is_stopped_at_its_size_limits(cast, sheet, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.sql.READ_MB", 1)
    monkeypatch.setattr("chatrooms.tables.transfer.limits.DOWNLOAD_MB", 2)
    sheet("Texts", column("Text")).generate(9, Text="repeat('a', 300000)")
    texts = {"from": "Texts"}
    answers = {
        "1 MB": send(cast.owner, texts),
        "2 MB": download(cast, texts),
        "32 MB": send(cast.owner, {**texts, "where": fails_if("$row.id > 0")}),
    }
    for size, response in answers.items():
        detail = refused(response, 422, "query_failed")
        assert detail["limit"] == "size" and size in detail["message"]
    second = ok(send(cast.owner, texts, page_size=3, cursor=ok(send(cast.owner, texts, page_size=3))["next_cursor"]))
    assert [record["id"] for record in second["records"]] == [4, 5, 6]


def test_a_query_nested_too_deeply_is_refused(cast, orders):
    query = {"from": "Orders", "select": named(Total="$row.Total")}
    for _ in range(40):
        query = {"from": query}
    assert refused(send(cast.owner, query), 422, "invalid_query")["errors"][0]["error"] == "limit_exceeded"


@pytest.mark.parametrize("ask", [lambda cast: send(cast.owner, HEAVY), lambda cast: download(cast, HEAVY)])
def test_writes_and_changes_of_structure_do_not_wait_for_a_heavy_query(cast, orders, brake, meanwhile, ask):
    heavy = meanwhile(lambda: ask(cast))
    wait_for(lambda: fetch_column(_STUCK))
    orders.fill("Total", [10])
    ok(meanwhile(lambda: orders.change("Total", scale=3)).result(10))
    assert not heavy.done()
    brake.rollback()
    assert b"17.500" in heavy.result().getvalue()


def test_heavy_queries_leave_a_place_for_the_room_s_other_reads(cast, orders, server, sheet, meanwhile):
    table_id = sheet("Brake", column("N", "integer")).id
    with cast.owner.http(server) as client, slow_to_read(room_snapshot(cast.owner.access).table(table_id)) as brake:

        def ask(number):
            return client.post(f"{cast.url}/query", json={"query": {**HEAVY, "where": f"$row.id > -{number}"}})

        heavy = [meanwhile(lambda number=number: ask(number)) for number in range(6)]
        wait_for(lambda: len(fetch_column(_STUCK)) >= 3)
        for _ in range(10):
            client.get(f"{orders.url}/records", timeout=10).raise_for_status()
        assert len(fetch_column(_STUCK)) == 3
        brake.rollback()
        assert {each.result().status_code for each in heavy} == {200}
