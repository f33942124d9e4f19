import time

import httpx
import psycopg
import pytest

from chatrooms.core.auth.rechecks import TRUSTED_SECONDS
from chatrooms.jobs.events import publish
from composer.workflows.models import FrameBatch
from composer.workflows.storage.announcing import channel, message_of
from tests.support.cast import Bearer
from tests.support.environment import POSTGRES
from tests.support.program import wait_for
from tests.support.workflows import Chat, step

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


def test_a_stream_ends_for_whoever_has_lost_access(chat, cast, server):
    key = cast.owner.post("/private/api-keys", {"name": "key"}).json()
    steps = step("ask", "human_input"), step("echo", "transform")
    of_member = Chat(cast.member, server).run(*steps, chatroomId=str(cast.room.id))
    of_key = Chat(Bearer(key["key"]), server).run(*steps)
    of_manager = Chat(cast.manager, server).events(of_member.id)
    assert of_member.request() and of_key.request()
    cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}")
    cast.owner.delete(f"/private/api-keys/{key['id']}")
    time.sleep(TRUSTED_SECONDS)
    for run in of_member, of_key:
        assert run.send("resume", cast.owner, stepId="ask", userInput="for members only").status_code == 200
        assert list(run) == []
    assert of_manager.output == "for members only"
    assert cast.member.get("/api/agents").json() == []
