"""Requests that are stuck or slow leave threads for everyone else."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import psycopg
import pytest

from chatrooms.core import fairness
from config.serving.http import HttpApplication
from tests.support.cast import Cast
from tests.support.environment import POSTGRES
from tests.support.program import wait_for

MORE_THAN_THE_THREADS = 14
_STUCK = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@pytest.fixture
def stuck_behind(server):
    def check(lock, request, bystander, places):
        with ThreadPoolExecutor(MORE_THAN_THE_THREADS) as clients:
            with psycopg.connect(POSTGRES.url) as other:
                other.execute(lock)
                answers = [clients.submit(request, number) for number in range(MORE_THAN_THE_THREADS)]
                wait_for(lambda: other.execute(_STUCK).fetchone()[0] >= places)
                for _ in range(20):
                    bystander()
                assert other.execute(_STUCK).fetchone()[0] == places
            return {answer.result().status_code for answer in answers}

    return check


def test_slow_reads_in_one_room_leave_threads_for_another(cast, server, stuck_behind):
    reader, elsewhere = cast.owner.http(server), Cast()
    neighbour = elsewhere.owner.http(server)
    statuses = stuck_behind(
        "LOCK commands_command",
        lambda _: reader.get(f"{cast.url}/commands"),
        lambda: neighbour.get(f"/private/chatrooms/{elsewhere.room.id}").raise_for_status(),
        places=4,
    )
    assert statuses == {200}


def test_a_client_in_a_web_page_can_read_that_the_room_is_busy(monkeypatch):
    monkeypatch.setattr(fairness, "LONGEST_WAIT_SECONDS", 0)
    room_id = uuid4()

    async def ask():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(HttpApplication()), base_url="http://localhost")
        async with client, fairness.room_writes(room_id), fairness.room_writes(room_id), fairness.room_writes(room_id):
            return await client.post(f"/mcp/chatroom/{room_id}", json={})

    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(asyncio.run, ask()).result()
    assert (answer.status_code, answer.headers["Access-Control-Allow-Origin"]) == (503, "*")


def test_sign_ins_leave_threads_for_other_requests(server, stuck_behind):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        statuses = stuck_behind(
            "LOCK core_user",
            lambda number: client.post("/public/auth/token", json={"username": f"nobody-{number}", "password": "x"}),
            lambda: client.get("/static/ui/favicon.svg").raise_for_status(),
            places=2,
        )
    assert statuses == {401}
