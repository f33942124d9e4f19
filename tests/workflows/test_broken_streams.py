import httpx
import psycopg
import pytest

from chatrooms.jobs.events import publish
from composer.workflows.engine.announcing import channel, message_of
from composer.workflows.models import FrameBatch
from tests.support.environment import POSTGRES
from tests.support.services import wait_for
from tests.support.workflows import step

END_WAITERS = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted AND relation = %s::regclass"


def waiting_run(chat):
    run = chat.run(step("ask", "human_approval"))
    run.request()
    return run


def make_its_follower_read(run):
    publish(channel(run.id), message_of(10_000, ["{}"]))


def test_a_stream_outlasts_an_outage(chat):
    run = waiting_run(chat)
    with psycopg.connect(POSTGRES.url) as other:
        other.execute("LOCK workflows_framebatch")
        make_its_follower_read(run)
        wait_for(lambda: other.execute(END_WAITERS, ["workflows_framebatch"]).fetchall())
    run.send("resume", stepId="ask", approved=True)
    assert run.output == "hello"


def test_each_stream_that_fails_midway_is_cut_off(chat):
    for run in waiting_run(chat), waiting_run(chat):
        FrameBatch.objects.create(run_id=run.id, last_id=10_000, size=1, compressed_lines=b"damaged")
        make_its_follower_read(run)
        with pytest.raises((httpx.ReadError, httpx.RemoteProtocolError)):
            run.finish()
