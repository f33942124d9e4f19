"""Real workers are killed here. Their leases are then expired by hand, which only saves waiting for the clock."""

from contextlib import contextmanager

import psutil
import psycopg
import pytest
from django.db import connection

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.storage.redis import redis
from chatrooms.jobs.models import LeaseRow
from composer.workflows.models import WorkflowRun
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.support.environment import POSTGRES
from tests.support.model import say
from tests.support.program import wait_for
from tests.support.services import Worker
from tests.support.workflows import kill, step, workflow

ASK = step("ask", "human_approval")


def rows(sql, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def saved(step_id, value):
    return step(step_id, "assign", value=value, children=[step(f"{step_id}_saved", "checkpoint")])


@contextmanager
def commits_held():
    """Holds the commit whose number is the run's prompt."""
    with psycopg.connect(POSTGRES.url, autocommit=True) as holder:
        holder.execute("""
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN PERFORM pg_advisory_xact_lock_shared(4242); RETURN NEW; END';
            CREATE TRIGGER hold BEFORE UPDATE ON workflows_workflowrun
                FOR EACH ROW WHEN (NEW.title = 'commit ' || NEW.version) EXECUTE FUNCTION hold();
            SELECT pg_advisory_lock(4242)
        """)
        try:
            yield lambda: rows("SELECT pid FROM pg_locks WHERE objid = 4242 AND NOT granted")
        finally:
            holder.execute("SELECT pg_advisory_unlock(4242)")
            holder.execute("DROP FUNCTION hold CASCADE")


def test_a_run_killed_at_any_step_boundary_goes_on_with_no_gap_or_repeat(chat, worker):
    steps = [
        saved("first", "a"),
        step("loop", "while", max_iterations=2, children=[saved("round", "${input}${iteration}")]),
        step("each", "foreach", delimiter="0", max_concurrent_workers=1, children=[saved("item", "<${input}>")]),
        step("call", "workflow_call", workflow="child"),
        saved("last", "${first}${input}"),
    ]
    others = [workflow(saved("inner", "${upper(input)}"), name="child")]
    undisturbed = chat.run(*steps, others=others)
    assert undisturbed.output == "a<A>\n---\n<1>"
    worker.kill()
    doomed = Worker(COMPOSER_THREADS="20")
    doomed.start()
    try:
        with commits_held() as held:
            # The request makes commit 1, the seven checkpoints one each, and the ending two.
            runs = [chat.run(*steps, others=others, prompt=f"commit {number}") for number in [*range(2, 10)] * 2]
            wait_for(lambda: len(held()) == len(runs))
            doomed.kill()
            # Of each pair, one commit is lost, and the other lands with nobody left to announce it.
            for (pid,) in sorted(held())[::2]:
                rows("SELECT pg_terminate_backend(%s)", pid)
    finally:
        kill(doomed)
    worker.start()
    for run in runs:
        assert (run.output, run.steps) == (undisturbed.output, undisturbed.steps)
        assert list(run.replay()) == run.frames


def test_an_answer_cut_off_by_a_kill_is_asked_for_again_and_earlier_ones_are_not(chat, worker, model):
    model.script("one", say("half an", ending="hang"), "whole")
    run = chat.run(step("a", "llm_call"), step("b", "llm_call"))
    run.until("TEXT_MESSAGE_CONTENT", delta="an")
    kill(worker)
    worker.start()
    assert (run.output, run.steps, len(model.requests)) == ("whole", ["a", "b"], 3)
    assert len(run.of_kind("aevatar.llm.interrupted")) == 1
    assert [message["content"] for message in model.requests[2]["messages"]] == ["hello", "one", "one"]


def test_waiting_runs_survive_a_restart_of_everything(chat, server, worker):
    asking, sleeping = chat.run(ASK), chat.run(step("nap", "delay", duration_ms=2000))
    wait_for(lambda: asking.snapshot()["status"] == sleeping.snapshot()["status"] == "waiting")
    kill(worker)
    server.kill()
    connection.close()
    POSTGRES.stop()
    POSTGRES.start()
    redis().flushall()
    server.start()
    worker.start()
    asking = asking.replay()
    asking.answer(approved=True)
    assert asking.output == sleeping.replay().output == "hello"


@pytest.mark.timeout(400)
def test_a_thousand_waiting_runs_and_their_streams_hold_nothing(chat, cast, server, worker, settings):
    request = ChatRequest(prompt="x", workflow_yamls=[workflow(ASK)])
    runs = [start_run(Caller(cast.owner.id), request) for _ in range(1000)]
    waiting = WorkflowRun.objects.filter(starter=cast.owner.id, status="waiting")
    wait_for(lambda: waiting.count() == 1000, 300)
    streams = [chat.events(run.id) for run in runs[:150]]
    assert all(stream.request() for stream in streams)
    assert not LeaseRow.objects.filter(key__in=[f"workflow:{run.id}" for run in runs]).exists()
    pools = 3 * settings.DATABASES["default"]["OPTIONS"]["pool"]["max_size"]
    assert rows("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")[0][0] <= pools
    assert all(psutil.Process(process.child.pid).num_threads() < 60 for process in (server, worker))
    assert streams[0].send("resume", stepId="ask", approved=True).status_code == 200
    assert streams[0].output == "x"
