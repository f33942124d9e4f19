"""Commands that cannot take effect at once: held by an approval rule, or kept out by other writes."""

import json
import re
from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from playwright.sync_api import expect

from chatrooms.core.storage.database import fetch_one
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.approvals.decisions import waiting_for
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.pages.inbox import inbox_count
from composer.workflows.models import MemoryNode
from composer.workflows.pages.transcript import Row
from composer.workflows.storage.frames import COMMAND_BUSY, COMMAND_HELD
from composer.workflows.storage.waking import wake
from tests.composer.workflows.shop import ORDER, PLACE, order
from tests.support.browser import look, session_client
from tests.support.model import call
from tests.support.program import wait_for
from tests.support.workflows import kill, step, workflow

REPORT = step("report", "assign", value="Placed ${steps.place.json.number}")


@pytest.fixture
def decide(shop, cast):
    rule = {"approver_ids": [cast.manager.id], "on": ["insert"]}
    assert cast.owner.put(f"{cast.url}/tables/{shop.tables['Orders']}/approval", rule).status_code == 200

    def decide(run, action, by=cast.manager, **body):
        held = run.of_kind(COMMAND_HELD) or [run.until(COMMAND_HELD)["value"]]
        return by.post(f"{cast.url}/runs/{held[-1]['commandRunId']}/{action}", body)

    return decide


def test_the_run_waits_through_a_restart_and_goes_on_with_the_output(shop, cast, decide, worker):
    run = shop.run({**PLACE, "branches": {"_default": "report"}}, REPORT)
    run.until(COMMAND_HELD, commandName="Place order")
    wait_for(lambda: run.snapshot()["status"] == "waiting")
    assert [waiting["suspensionType"] for waiting in run.snapshot()["waiting"]] == ["command_approval"]
    assert run.send("resume", stepId="place", approved=True).status_code == 409
    assert (shop.customers, inbox_count(cast.owner.id)) == ([], 0)
    kill(worker)
    assert decide(run, "approve").status_code == 200
    worker.start()
    assert (run.output, len(shop.customers)) == (f"Placed {shop.column('Orders', 'Number')[0]}", 1)


def test_branches_take_a_held_or_rejected_command(shop, decide):
    other = step("other", "assign", value="${steps.place.json.status}")
    unwaited = shop.run({**PLACE, "branches": {"pending_approval": "other"}}, REPORT, other)
    rejected = shop.run({**PLACE, "branches": {"rejected": "other"}}, REPORT, other)
    decide(rejected, "reject")
    assert (unwaited.output, rejected.output, shop.customers) == ("pending_approval", "rejected", [])


def test_a_rejection_fails_the_step_and_a_retry_asks_anew(shop, cast, decide):
    run = shop.run(PLACE, REPORT)
    decide(run, "reject", reason="Too many")
    assert run.error.endswith("rejected “Place order”, so it was not run: Too many")
    run.send("retry")
    again = run.replay()
    again.until("RUN_ERROR")
    again.until(COMMAND_HELD)
    decide(again, "withdraw", by=cast.owner)
    assert (again.error, shop.customers) == ("The request to run “Place order” was withdrawn.", [])


def test_each_held_item_gets_its_own_outcome(shop, cast, decide):
    run = shop.run(step("each", "foreach", children=[order("place", "${item}", 3)]), prompt="Ann---Bob")
    for _ in range(2):
        run.until(COMMAND_HELD)
    for held in run.of_kind(COMMAND_HELD):
        cast.manager.post(f"{cast.url}/runs/{held['commandRunId']}/approve", {})
    assert (run.error, len(shop.customers)) == ("Only 2 left of S1 (assertion_failed)", 1)


def test_a_loop_does_not_fail_while_one_of_its_orders_waits(shop, cast, decide):
    run = shop.run(step("each", "foreach", children=[order("place", "${item}", 1)]), prompt="Ann---Bob---Cy")
    requests = [run.until(COMMAND_HELD)["value"] for _ in range(3)]
    for held, action in zip(requests, ("reject", "approve", "approve"), strict=True):
        wait_for(lambda: run.snapshot()["status"] == "waiting")
        cast.manager.post(f"{cast.url}/runs/{held['commandRunId']}/{action}", {})
        run.until("aevatar.step.completed", stepId=held["stepId"], success=action == "approve")
    assert ("rejected" in run.error, len(shop.customers)) == (True, 2)


def test_a_role_hears_the_outcome_of_its_held_call(shop, model, decide):
    model.script(call(shop.command["agent_tool_name"], ORDER), "Done")
    run = shop.run(step("agent", "llm_call"))
    run.answer(approved=True)
    decide(run, "approve")
    assert run.output == "Done"
    assert json.loads(model.requests[1]["messages"][-1]["content"])["total"] == "20.00"


def test_stopping_the_run_withdraws_its_request(shop, decide):
    run = shop.run(PLACE)
    run.until(COMMAND_HELD)
    run.send("stop")
    assert (decide(run, "approve").json()["detail"]["error"], shop.customers) == ("already_decided", [])


def test_a_step_that_times_out_withdraws_its_request_and_a_retry_asks_anew(shop, cast, decide):
    run = shop.run({**PLACE, "timeout_ms": 600_000}, REPORT)
    first = run.until(COMMAND_HELD)["value"]["commandRunId"]
    wait_for(lambda: run.snapshot()["status"] == "waiting")
    (node,) = MemoryNode.objects.filter(run=run.id, content__contains='"deadline"')
    node.content = re.sub(r'"deadline":[\d.]+', '"deadline":1', node.content)
    node.save()
    with transaction.atomic():
        wake(run.id)
    assert run.error == "TIMEOUT after 600000ms"
    assert decide(run, "approve").json()["detail"]["error"] == "already_decided"

    run.send("retry")
    again = run.replay()
    again.until("RUN_ERROR")
    while again.until(COMMAND_HELD)["value"]["commandRunId"] == first:
        pass
    assert decide(again, "approve").status_code == 200
    assert (again.output[:10], len(shop.customers)) == ("Placed SO-", 1)


@contextmanager
def stalled(cast):
    """An order's command stalls in the middle until the block ends. Yields a check that one has got there."""
    orders = room_snapshot(cast.owner.access).get_table("Orders")
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_advisory_lock(7, 7); CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN PERFORM pg_advisory_xact_lock_shared(7, 7); RETURN NEW; END';"
            f"CREATE TRIGGER stall BEFORE INSERT ON {orders.relation} EXECUTE FUNCTION stall()"
        )
        try:
            yield lambda: fetch_one("SELECT true FROM pg_locks WHERE (classid, objid) = (7, 7) AND NOT granted", [])
        finally:
            cursor.execute("SELECT pg_advisory_unlock(7, 7)")


def outcomes(shop):
    return list(Run.objects.filter(command_id=shop.command["id"]).values_list("status", flat=True))


def test_a_run_that_is_stopped_while_its_command_executes_leaves_no_request(shop, cast, decide):
    with stalled(cast) as is_executing:
        run = shop.run(PLACE)
        wait_for(is_executing)
        assert run.send("stop").status_code == 200
    assert (wait_for(lambda: outcomes(shop)), inbox_count(cast.manager.id)) == (["rejected"], 0)


def test_a_step_that_times_out_while_its_command_executes_leaves_no_request(shop, cast, decide):
    with stalled(cast) as is_executing:
        run = shop.run({**PLACE, "timeout_ms": 500}, REPORT)
        assert run.error == "TIMEOUT after 500ms"
        # On a slow machine the time runs out before the command starts, and then there is none.
        made = ["rejected"] if is_executing() else []
    wait_for(lambda: len(outcomes(shop)) >= len(made))
    assert set(outcomes(shop)) <= {"rejected"}

    mended = workflow(PLACE, REPORT)
    assert run.send("retry", workflowYamls=[mended]).status_code == 200
    again = run.replay()
    again.until("RUN_ERROR")
    (waiting,) = wait_for(lambda: list(waiting_for(cast.manager.user)))
    assert cast.manager.post(f"{cast.url}/runs/{waiting.id}/approve", {}).status_code == 200
    assert (again.output[:10], len(shop.customers)) == ("Placed SO-", 1)


def test_a_step_that_loses_a_race_withdraws_its_request(shop, decide):
    run = shop.run(step("either", "race", children=[PLACE, step("ask", "human_input")]))
    wait_for(lambda: len(run.snapshot()["waiting"]) == 2)
    assert run.send("resume", stepId="ask", userInput="Never mind").status_code == 200
    assert run.output == "Never mind"
    assert (decide(run, "approve").json()["detail"]["error"], shop.customers) == ("already_decided", [])


def test_the_page_says_that_the_command_waits(shop, cast, decide, visit):
    run = shop.run(step("check", "human_approval"), PLACE, REPORT)
    page = visit(cast.manager, shop.page_of(run))
    expect(page.get_by_text(f"{cast.owner.username} started this run")).to_be_visible()
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.get_by_role("heading", name="“Place order” is waiting for approval")).to_be_visible()
    expect(page.get_by_text(f"Asked: {cast.manager.username}")).to_be_visible()
    expect(page.locator("[data-state=done]")).to_contain_text(f"Answered by {cast.manager.username}")
    assert [each.kind for each in cast.owner.user.notifications.all()] == ["workflow_answered"]
    look(page, "workflows-held")
    decide(run, "approve")
    expect(page.locator("#ending")).to_contain_text("Placed SO-")


def test_the_page_offers_only_what_its_reader_can_answer_and_names_a_rejection_plainly(shop, cast, model):
    model.script(call(shop.command["agent_tool_name"], ORDER), "Done")
    run = shop.run(step("agent", "llm_call"), step("check", "human_approval"))
    run.until("HUMAN_INPUT_REQUEST")
    starters, managers = (session_client(each).get(shop.page_of(run)).text for each in (cast.owner, cast.manager))
    assert ('value="approve"' in starters, 'value="approve"' in managers) == (True, False)
    run.send("resume", approved=False)
    run.answer(approved=False)
    assert run.error == "Human approval rejected"
    assert "It was rejected, so the run went no further." in session_client(cast.owner).get(shop.page_of(run)).text


def test_a_long_wait_is_not_counted_in_seconds():
    times = [Row("", "", "", "", 0, 0, seconds=seconds).long_time.split() for seconds in (119, 93_600)]
    assert times == [[], ["1", "day,", "2", "hours"]]


def test_a_busy_command_is_tried_again_and_writes_once(shop, cast, visit):
    orders = room_snapshot(cast.owner.access).get_table("Orders")
    with connection.cursor() as cursor:
        # What PostgreSQL raises when a write's wait for its locks runs out, without the half minute.
        cursor.execute(
            "CREATE FUNCTION crowd() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE lock_not_available; END';"
            f"CREATE TRIGGER crowd BEFORE INSERT ON {orders.relation} EXECUTE FUNCTION crowd()"
        )
        try:
            run = shop.run(PLACE, REPORT)
            assert [run.until(COMMAND_BUSY)["value"]["retryInMs"] for _ in range(2)] == [500, 1000]
            page = visit(cast.owner, shop.page_of(run))
            expect(page.get_by_text("It will try again by itself.")).to_be_visible()
        finally:
            cursor.execute("DROP FUNCTION crowd CASCADE")
    assert run.output.startswith("Placed SO-")
    assert (len(shop.customers), Run.objects.filter(command_id=shop.command["id"]).count()) == (1, 1)
