import json
import threading

import psycopg
import pytest
from playwright.sync_api import expect

from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.models import Run
from composer.workflows.catalog import ORDER_EXAMPLE
from composer.workflows.language.fences import fenced
from composer.workflows.models import MemoryNode
from tests.composer.workflows.shop import ORDER, PLACE
from tests.support.browser import check_accessibility, screenshot
from tests.support.environment import POSTGRES
from tests.support.model import call, calls, hang, say
from tests.support.program import example, wait_for
from tests.support.workflows import Chat, kill, step, workflow


def test_an_e_mail_becomes_an_order_once_it_is_approved(shop, cast, server, model):
    saved = shop.add("workflows", {"yaml": ORDER_EXAMPLE.read_text()})
    model.script(json.dumps({**ORDER, "customer": "Wrong"}), f"```json\n{json.dumps(ORDER)}\n```")
    run = Chat(cast.member, server).post(prompt="Two S1, please", workflow=saved["name"], chatroomId=shop.room)
    run.answer(approved=False, feedback="It is from Ann")
    assert (json.loads(run.request()["content"]), shop.customers) == (ORDER, [])
    run.send("resume", stepId="approve_order", approved=True, userInput="Fine")
    assert run.output == "Order SO-1 is placed. Its total is 20.00."
    assert shop.customers == [ORDER["customer"]]
    comments = [done["annotations"].get("approval.comment") for done in run.of_kind("aevatar.step.completed")]
    assert list(filter(None, comments)) == ["It is from Ann", "Fine"]


def test_inputs_are_read_as_the_commands_types(shop):
    inputs = {"customer": "${input}", "lines": [{"sku": "S1", "qty": "${add(1, 2)}"}]}
    run = shop.run(step("place", "command", command="Place order", inputs=inputs), prompt='007", "x')
    assert (json.loads(run.output)["total"], shop.customers) == ("30.00", ['007", "x'])


def test_a_refusal_fails_the_step_and_a_retry_tries_anew(shop, cast):
    order = json.dumps({**ORDER, "lines": [{"sku": "S2", "qty": 1}]})
    run = shop.run(step("place", "tool_call", tool=shop.command["agent_tool_name"]), prompt=order)
    assert "row_not_found" in run.error
    shop.add(f"tables/{shop.tables['Products']}/records", {"values": {"SKU": "S2", "Stock": 1, "Unit price": "1"}})
    run.send("retry")
    assert json.loads(run.replay().output)["total"] == "1.00"


def test_retrying_a_step_does_not_repeat_a_command_inside_it(shop):
    child = workflow(PLACE, step("check", "guard", check="contains", keyword="never"), name="child")
    run = shop.run(step("call", "workflow_call", workflow="child", retry={"delay_ms": 0}), others=[child])
    assert "never" in run.error
    assert (run.steps.count("check"), len(shop.customers)) == (3, 1)


def test_only_agent_enabled_commands_run_and_rights_are_checked_at_each_call(shop, cast, server):
    shop.add("commands", {**example("place-order.json"), "name": "Closed", "agent_enabled": False})
    assert "not agent_enabled" in shop.run(step("s", "command", command="Closed")).error
    run = Chat(cast.member, server).run(
        step("ask", "human_approval"), PLACE, prompt=json.dumps(ORDER), chatroomId=shop.room
    )
    run.request()
    cast.owner.delete(f"/private/chatrooms/{shop.room}/members/{cast.member.id}")
    run.send("resume", cast.owner, stepId="ask", approved=True)
    assert "not_a_member" in shop.chat.events(run.id).error
    assert shop.customers == []


def test_a_write_that_a_model_chooses_waits_for_the_starter(shop, cast, model):
    tool = shop.command["agent_tool_name"]
    model.script(calls((tool, ORDER), (tool, {**ORDER, "customer": "Extra"}), ("nothing", {})), "Done")
    run = shop.run(step("agent", "llm_call"))
    request = run.request()
    assert (request["suspensionType"], json.loads(request["content"]), shop.customers) == (
        "command_confirmation",
        ORDER,
        [],
    )
    assert run.send("resume", cast.manager, stepId="agent", approved=True).status_code == 403
    run.send("resume", stepId="agent", approved=True)
    run.answer(approved=False)
    assert (run.output, shop.customers) == ("Done", [ORDER["customer"]])
    assert [offered["function"]["name"] for offered in model.requests[0]["tools"]] == [tool]
    placed, declined, unknown = (message["content"] for message in model.requests[1]["messages"][-3:])
    assert "order_id" in placed and "did not confirm" in declined and "Error" in unknown


def test_a_model_that_keeps_calling_tools_is_stopped(shop, model):
    model.respond = lambda request: call("nothing")
    assert (
        "Tool round limit" in shop.run(step("s", "llm_call", role="r"), roles=[{"id": "r", "max_tool_rounds": 2}]).error
    )
    assert len(model.requests) == 3


def test_the_planner_knows_the_commands_and_only_an_approved_draft_runs_them_unasked(shop, model):
    draft = fenced(workflow(step("place", "command", command="Place order", inputs=ORDER)))
    model.script("workflow", draft.replace("Place order", "Place an order"), draft)
    planned = shop.chat.post(prompt="Order for Ann", chatroomId=shop.room)
    planned.answer(approved=True)
    assert "order_id" in planned.output
    assert '"Place order"' in json.dumps(model.requests[1]).replace('\\"', '"')
    assert "order_id" in model.requests[0]["messages"][-1]["content"].partition("output:")[2]
    assert "tools" not in model.requests[1]
    assert "did you mean 'Place order'" in model.requests[2]["messages"][-1]["content"]
    unapproved = shop.run(step("go", "dynamic_workflow"), prompt=draft)
    assert unapproved.request()["suspensionType"] == "command_confirmation"


def test_a_draft_that_someone_else_approved_runs_no_command_without_its_starter(shop, cast, server):
    steps = step("ask", "human_approval"), step("go", "dynamic_workflow")
    run = Chat(cast.member, server).run(*steps, chatroomId=shop.room)
    run.request()
    edited = fenced(workflow(step("place", "command", command="Place order", inputs=ORDER)))
    run.send("resume", cast.manager, stepId="ask", approved=True, editedContent=edited)
    assert (run.request()["suspensionType"], shop.customers) == ("command_confirmation", [])
    run.send("resume", stepId="place", approved=True)
    assert "order_id" in run.output


def test_a_command_that_is_closed_while_a_run_is_under_way_is_not_run_again(shop, cast, model):
    answered = threading.Event()
    model.script(say(json.dumps(ORDER), gate=answered))
    run = shop.run(PLACE, step("think", "llm_call"), {**PLACE, "id": "again"})
    model.wait_for_requests(1)
    closed = {**example("place-order.json"), "agent_enabled": False}
    assert cast.owner.put(f"{cast.url}/commands/{shop.command['id']}", closed).status_code == 200
    answered.set()
    assert "not agent_enabled" in run.error
    assert len(shop.customers) == 1


def test_a_command_in_a_loop_does_not_rewrite_the_loops_input(shop, model):
    model.script(hang())
    order = step("place", "command", command="Place order", inputs=ORDER)
    each = step("each", "foreach", children=[order, step("stay", "llm_call")])
    run = shop.run(step("pass", "transform"), step("save", "checkpoint"), each, prompt="the items")
    run.until("TOOL_CALL_END")
    nodes = MemoryNode.objects.filter(run=run.id)
    assert nodes.filter(content__contains="the items").exists()
    assert not nodes.filter(content__contains="effects").exists()
    run.send("stop")


@pytest.mark.parametrize("lands", [True, False], ids=["after its commit", "before its commit"])
def test_a_kill_inside_a_command_step_leaves_one_effect(shop, cast, worker, lands):
    orders = room_snapshot(cast.owner.access).get_table("Orders")
    with psycopg.connect(POSTGRES.url) as holder:
        holder.execute(f"LOCK TABLE {orders.relation}")
        run = shop.run(PLACE)
        blocked = "SELECT pid FROM pg_locks WHERE NOT granted"
        (pid,) = wait_for(lambda: holder.execute(blocked).fetchone())
        worker.kill()
        if not lands:
            holder.execute("SELECT pg_terminate_backend(%s, 10000)", [pid])
    wait_for(lambda: len(shop.customers) == lands)
    kill(worker)
    worker.start()
    assert json.loads(run.output)["total"] == "20.00"
    assert (len(shop.customers), run.steps, len(run.of_kind("TOOL_CALL_START"))) == (1, ["place"], 1)
    assert Run.objects.filter(command_id=shop.command["id"]).count() == 1
    assert list(run.replay()) == run.frames


def test_the_order_and_its_confirmation_read_as_a_table(shop, cast, model, visit):
    saved = shop.add("workflows", {"yaml": ORDER_EXAMPLE.read_text()})
    model.script(json.dumps(ORDER), call(shop.command["agent_tool_name"], ORDER), "Placed")
    page = visit(cast.member, f"/rooms/{shop.room}/workflows/{saved['id']}")
    screenshot(page, "workflows-example")
    page.get_by_label("Message").fill("Hello,\n\nPlease send two of S1.\n\nAnn")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("row", name="S1 2")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "workflows-order")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#ending")).to_contain_text("Its total is 20.00")
    page = visit(
        cast.owner, f"/rooms/{shop.room}/workflows/runs/{shop.run(step('agent', 'llm_call')).id}", language="zh-hant"
    )
    expect(page.get_by_role("heading", name="要執行指令「Place order」嗎？")).to_be_visible()
    screenshot(page, "workflows-confirm-zh")
    page.get_by_role("button", name="核准").click()
    expect(page.locator("#ending")).to_contain_text("Placed")
    assert len(shop.customers) == 2


@pytest.fixture
def connect(cast, chat, receiver):
    for name, is_open in ("crm", True), ("private", False):
        tool = {"name": name, "url": f"{receiver.url}/{name}", "open_to_workflows": is_open}
        assert cast.owner.post(f"{cast.url}/api-tools", tool).status_code == 201
    return lambda *steps, **options: chat.run(*steps, chatroomId=str(cast.room.id), **options)


def test_a_connector_is_retried_under_one_delivery_id(connect, receiver):
    receiver.answers.append((500, {}))
    run = connect(
        {"id": "send", "type": "http_post", "parameters": {"connector": "crm", "retry": 1, "path": "/other"}},
        prompt='{"a": 1}',
    )
    assert json.loads(run.output) == {"ok": True}
    first, second = receiver.received
    assert (second.json, second.headers["webhook-id"]) == ({"a": 1}, first.headers["webhook-id"])
    assert {request.path for request in receiver.received} == {"/crm"}


def test_connectors_that_are_out_of_reach(connect, receiver):
    roles = [{"id": "r", "connectors": ["other"]}]
    assert "not found" in connect(step("s", "connector_call", connector="private")).error
    assert "not allowed" in connect(step("s", "connector_call", connector="crm", role="r"), roles=roles).error
    assert "sends POST" in connect(step("s", "http_get", connector="crm")).error
    assert receiver.received == []


def test_a_secret_reaches_the_connector_and_its_echo_is_hidden(connect, receiver):
    receiver.answers.append(lambda request, exchange: exchange.send(200, request.json))
    send = step("send", "secure_connector", connector="crm", payload_template='{"key": "[[secure_json:token]]"}')
    run = connect(step("ask", "secure_input", variable="token"), send)
    run.answer(userInput='hunter"2é')
    assert json.loads(run.output) == {"key": "<REDACTED>"}
    assert receiver.received[0].json == {"key": 'hunter"2é'}
    assert "hunter" not in str(run.frames)
