"""One person's work, at its limits, leaves room on the worker for everyone else's."""

import threading
import time

import psycopg
import pytest

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.jobs.models import LeaseRow
from chatrooms.tables.schema.loading import room_snapshot
from composer import limits as composer_limits
from composer.workflows import limits
from composer.workflows.models import WorkflowRun
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.commands.automation.shop import Shop
from tests.support import composer
from tests.support.environment import POSTGRES
from tests.support.model import hang, say
from tests.support.program import wait_for
from tests.support.workflows import Chat, step, workflow

UPPER = step("up", "transform", op="uppercase")


@pytest.fixture
def flood(cast, worker):
    """Starts runs of the owner's, and removes them and their turns afterwards."""

    def start(count, *steps):
        request = ChatRequest(prompt="x", workflow_yamls=[workflow(*steps)])
        return [start_run(Caller(cast.owner.id), request) for _ in range(count)]

    yield start
    worker.kill()
    WorkflowRun.objects.filter(starter=cast.owner.id).delete()
    LeaseRow.objects.all().delete()


def test_one_persons_turns_and_runs_on_a_hanging_model_hold_up_nobody_else(cast, server, model, flood):
    hanging = composer_limits.TURNS_AT_ONCE + limits.RUNS_AT_ONCE
    model.script(*[hang()] * hanging, "Hello.")
    for number in range(composer_limits.TURNS_AT_ONCE):
        composer.Chat(cast.owner, client_id=f"tab-{number}").start("Hi")
    flood(300, step("think", "llm_call"))
    wait_for(lambda: len(model.requests) >= hanging, 120)
    assert Chat(cast.member, server).run(UPPER).output == "HELLO"
    assert composer.Chat(cast.manager).say("Hi")["assistant_message"] == "Hello."
    assert len(model.requests) == hanging + 1


def test_runs_that_wait_for_a_place_can_be_stopped_and_go_on_when_there_is_one(chat, cast, model, flood):
    answered = threading.Event()
    model.script(*[say("done", gate=answered)] * limits.RUNS_AT_ONCE)
    flood(limits.RUNS_AT_ONCE, step("think", "llm_call"))
    wait_for(lambda: len(model.requests) == limits.RUNS_AT_ONCE)
    stopped, kept = chat.run(UPPER), chat.run(UPPER)
    assert stopped.send("stop").status_code == 200
    assert (stopped.error, stopped.steps) == ("The run was stopped.", [])
    answered.set()
    assert kept.output == "HELLO"


def test_one_persons_slow_searches_leave_threads_for_others(chat, cast, server, model, flood):
    together = threading.Event()
    model.script(*[say("a" * 26 + "b", gate=together)] * 8)
    searches = [step(f"s{n}", "guard", check="regex", pattern="(a|aa)+$", on_fail="skip") for n in range(20)]
    runs = [chat.run(step("text", "llm_call"), step("all", "parallel", children=searches)) for _ in range(8)]
    model.wait_for_requests(8)
    together.set()
    for run in runs:
        run.until("STEP_STARTED", stepName="s19")
    assert Chat(cast.member, server).run(UPPER).output == "HELLO"
    assert WorkflowRun.objects.filter(starter=cast.owner.id, status="running").count() > 4


def move_to_a_new_room(cast):
    cast.room = create_room(cast.owner.user, "Another")
    cast.url = f"/private/module/custom_tables/chatroom/{cast.room.id}"


def test_one_persons_dry_runs_in_many_locked_rooms_leave_threads_for_others(cast, server, model, flood, settings):
    together, turns = threading.Event(), []
    model.respond = lambda request: composer.to_card(composer.restock(), {"sku": "A1", "qty": 1}, gate=together)
    with psycopg.connect(POSTGRES.url) as holder:
        for _ in range(settings.COMPOSER_THREADS // 2):
            move_to_a_new_room(cast)
            composer.make_shop(cast)
            holder.execute(f"LOCK TABLE {room_snapshot(cast.owner.access).get_table('Products').relation}")
            turns += [composer.Chat(cast.owner, client_id=tab).start("Restock") for tab in "ab"]
        model.wait_for_requests(len(turns))
        together.set()
        blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_for(lambda: holder.execute(blocked).fetchone()[0] >= len(turns) // 2)
        time.sleep(1)
        assert holder.execute(blocked).fetchone()[0] == len(turns) // 2
        assert Chat(cast.manager, server).run(UPPER).output == "HELLO"
    assert {composer.Chat(cast.owner).result(turn)["status"] for turn in turns} == {"awaiting_approval"}


def test_one_persons_commands_in_many_locked_rooms_leave_threads_for_others(chat, cast, server, flood, settings):
    with psycopg.connect(POSTGRES.url) as holder:
        for _ in range(settings.COMPOSER_THREADS // 2):
            move_to_a_new_room(cast)
            Shop(cast).log_command()
            holder.execute(f"LOCK TABLE {room_snapshot(cast.owner.access).get_table('Log').relation}")
            for _ in range(2):
                write = step("write", "command", command="Write log", inputs={"note": "x"})
                chat.run(write, chatroomId=str(cast.room.id)).until("TOOL_CALL_START")
        assert Chat(cast.manager, server).run(UPPER).output == "HELLO"
        assert set(WorkflowRun.objects.filter(starter=cast.owner.id).values_list("status", flat=True)) == {"running"}
