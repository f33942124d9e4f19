"""Going on after a mistake, in the YAML or in an answer, without writing anything twice."""

import pytest
from playwright.sync_api import expect

from composer.workflows.catalog import ORDER_EXAMPLE
from tests.composer.workflows.shop import order
from tests.support.browser import look
from tests.support.workflows import Chat, step, workflow

FIRST = order("first", "First", 1)
HOW_MANY = step("how_many", "human_input", prompt="How many?", variable="qty")
WHO = step("who", "human_input", prompt="For whom?", variable="name")
BROKEN = step("report", "assign", value="${div(1, 0)}")
MENDED = step("report", "assign", value="Total ${steps.first.json.total}")


def retried(run, **fields):
    response = run.send("retry", **fields)
    assert response.status_code == 200, response.content
    again = run.replay()
    again.until("RUN_ERROR")
    return again


def failed(run):
    assert run.error
    return run


def test_mended_yaml_goes_on_and_reads_what_the_old_one_did_not(shop):
    inner = workflow(step("first", "assign", value="not this one"), name="inner")
    run = failed(shop.run(FIRST, step("call", "workflow_call", workflow="inner"), BROKEN, others=[inner]))
    again = retried(run, workflowYamls=[workflow(FIRST, MENDED)])
    assert (again.output, shop.customers) == ("Total 10.00", ["First"])


@pytest.mark.parametrize(
    ("mended", "message"),
    [
        (workflow(FIRST), "Keep the step 'report'"),
        (workflow(MENDED, FIRST), "'first' has already run"),
        (workflow(FIRST, MENDED, name="other"), "no workflow named 'other'"),
        (workflow(FIRST, step("report", "assign", value="${uper(input)}")), "unknown function"),
    ],
)
def test_yaml_that_the_run_cannot_go_on_with_is_refused(shop, mended, message):
    run = failed(shop.run(FIRST, BROKEN))
    response = run.send("retry", workflowYamls=[mended])
    assert (response.status_code, message in response.json()["message"]) == (400, True)
    assert (retried(run).error, shop.customers) == ("div: division by zero", ["First"])


def test_a_loop_in_a_called_workflow_is_mended_without_repeating_its_items(shop):
    def each(qty, **keys):
        loop = step("each", "foreach", children=[order("one", "${item}", qty)], max_concurrent_workers=1, **keys)
        return workflow(loop, name="inner")

    run = shop.run(step("call", "workflow_call", workflow="inner"), prompt="Ann---Bob", others=[each(3)])
    assert "Only 2 left" in run.error
    assert "part of its work" in run.send("retry", workflowYamls=[each(1, delimiter="n")]).json()["message"]
    assert retried(run, workflowYamls=[each(1)]).output
    assert (shop.customers, shop.column("Order lines", "Qty")) == (["Ann", "Bob"], [3, 1])


def test_only_the_starter_changes_what_runs_as_them(shop, cast, server):
    run = failed(Chat(cast.member, server).run(BROKEN, chatroomId=shop.room))
    for fields in ({"workflowYamls": [workflow({**FIRST, "id": "report"})]}, {"useLatest": True}):
        assert run.send("retry", cast.manager, **fields).status_code == 403
    assert run.send("retry", cast.manager).status_code == 200


def test_a_bad_answer_is_asked_again_and_nothing_else_is(shop):
    note = step("note", "assign", target="wanted", value="${trim(qty)}")
    run = shop.run(HOW_MANY, note, WHO, FIRST, order("place", "${name}", "${wanted}"))
    run.answer(userInput="two")
    run.answer(userInput="Ann")
    for answer in ("a pair", "", "2"):
        request = run.answer(userInput=answer, approved=True)
        assert (request["stepId"], "qty" in request["metadata"]["error"]) == ("how_many", True)
    assert run.output
    assert (shop.customers, shop.column("Order lines", "Qty")) == (["First", "Ann"], [1, 2])


def test_an_answer_that_is_no_number_is_asked_again_within_its_item(chat):
    double = step("double", "assign", value="${mul(input, 2)}")
    run = chat.run(step("each", "foreach", children=[HOW_MANY, double]))
    run.answer(userInput="two")
    run.answer(userInput="2")
    assert run.output == "4"


def test_an_approval_of_the_bad_answer_is_asked_again_too(shop):
    run = shop.run(HOW_MANY, step("sure", "human_approval"), order("place", "Ann", "${input}"))
    for answer in ("two", "2"):
        run.answer(userInput=answer)
        assert run.answer(approved=True)["content"] == answer
    assert (bool(run.output), shop.column("Order lines", "Qty")) == (True, [2])


def test_an_answer_that_has_been_written_is_not_taken_back(shop):
    run = shop.run(HOW_MANY, order("first", "${qty}", 1), order("place", "Ann", "${qty}"))
    run.answer(userInput="two")
    assert "invalid_inputs" in run.error
    assert "led to a write" in run.send("retry", askAgain="how_many").json()["message"]
    assert shop.customers == ["two"]


def test_a_loop_that_has_written_does_not_start_over(shop):
    each = step("each", "foreach", children=[order("one", "${item}", "${if(index, qty, 1)}")], max_concurrent_workers=1)
    run = shop.run(HOW_MANY, step("names", "assign", value="Ann---Bob"), each)
    run.answer(userInput="two")
    assert ("invalid_inputs" in run.error, shop.customers) == (True, ["Ann"])


def test_a_question_whose_children_wrote_is_not_asked_again(shop):
    run = shop.run({**HOW_MANY, "children": [FIRST]}, BROKEN)
    run.answer(userInput="two")
    assert (failed(run).send("retry", askAgain="how_many").status_code, shop.customers) == (400, ["First"])


@pytest.mark.parametrize(("status", "can_go_back"), [(400, True), (500, False)])
def test_an_answer_that_a_service_may_have_taken_is_not_asked_again(shop, receiver, status, can_go_back):
    shop.add("api-tools", {"name": "crm", "url": receiver.url, "open_to_workflows": True})
    receiver.answers.append((status, {}))
    run = shop.run(HOW_MANY, step("send", "connector_call", connector="crm"))
    run.answer(userInput="two")
    assert (failed(run).send("retry", askAgain="how_many").status_code == 200) == can_go_back


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_changing_an_answer_in_the_browser(shop, cast, visit):
    page = visit(cast.owner, shop.page_of(shop.run(FIRST, HOW_MANY, order("place", "Ann", "${qty}"))))
    page.get_by_label("How many?").fill("two")
    press(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("The last answer did not work.")
    look(page, "workflows-asked-again")
    page.get_by_label("How many?").fill("20")
    press(page, "Send")
    expect(page.locator("#ending")).to_contain_text("Only 4 left")
    look(page, "workflows-ways-to-retry")
    press(page, "Go back to “How many”")
    page.get_by_label("How many?").fill("2")
    press(page, "Send")
    expect(page.locator("#status")).to_have_text("Finished")
    assert (shop.customers, shop.column("Order lines", "Qty")) == (["First", "Ann"], [1, 2])


def test_mending_in_the_browser(shop, cast, visit):
    shop.add("workflows", {"yaml": workflow(FIRST, BROKEN)})
    one, two = (failed(shop.chat.post(prompt="x", workflow="test", chatroomId=shop.room)) for _ in range(2))
    page = visit(cast.owner, shop.page_of(one))
    press(page, "Edit and retry")
    page.get_by_label("YAML").fill(workflow(FIRST))
    press(page, "Retry with this YAML")
    expect(page.get_by_text("Keep the step 'report'")).to_be_visible()
    page.get_by_label("YAML").fill(workflow(FIRST, MENDED))
    press(page, "Retry with this YAML")
    expect(page.locator("#ending")).to_contain_text("Total 10.00")
    page.goto(shop.page_of(two))
    shop.add("workflows", {"yaml": workflow(FIRST, MENDED), "replace": True})
    press(page, "Retry with the workflow as it is saved now")
    expect(page.locator("#ending")).to_contain_text("Total 10.00")
    assert shop.customers == ["First", "First"]


def test_the_example_takes_a_typed_change_and_gives_the_orders_number(shop, cast, model, visit):
    saved = shop.add("workflows", {"yaml": ORDER_EXAMPLE.read_text()})
    model.script(*(f'{{"customer": "Ann", "lines": [{{"sku": "S1", "qty": {qty}}}]}}' for qty in (9, 5)))
    page = visit(cast.owner, shop.page_of(shop.chat.post(prompt="Nine", workflow=saved["name"], chatroomId=shop.room)))
    press(page, "Approve")
    press(page, "Go back to “Approve order”")
    page.get_by_label("What should change?").press_sequentially("make it 5")
    press(page, "Approve")
    expect(page.get_by_text("approving would ignore what you wrote")).to_be_visible()
    expect(page.get_by_label("What should change?")).to_have_value("make it 5")
    look(page, "workflows-unsent-change")
    press(page, "Reject")
    expect(page.get_by_role("row", name="S1 5")).to_be_visible()
    assert "make it 5" in model.requests[1]["messages"][-1]["content"]
    press(page, "Approve")
    expect(page.locator("#status")).to_have_text("Finished")
    ((number,), (record_id,)) = shop.column("Orders", "Number"), shop.column("Order lines", "Order")
    assert number != f"SO-{record_id}", "the refused order used up an id"
    expect(page.locator("#ending")).to_contain_text(f"Order {number} is placed. Its total is 50.00.")
