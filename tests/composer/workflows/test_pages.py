import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from chatrooms.tables.writes.pages.inbox import inbox_count
from composer.workflows.catalog import ORDER_EXAMPLE
from composer.workflows.language.fences import fenced
from composer.workflows.language.registry import STEP_TYPES
from composer.workflows.models import Wait
from composer.workflows.pages import labels
from tests.support.browser import look
from tests.support.model import fail, say
from tests.support.workflows import step, workflow

SCRIPT = "<img src=x onerror=alert(1)>"
REPLY = """name: Reply to a customer
description: Drafts a reply, and asks you before it goes out.
roles:
  - id: writer
    system_prompt: You write short, friendly replies.
steps:
  - id: draft_reply
    role: writer
  - id: check_tone
    type: human_approval
    parameters: {prompt: "Send this reply?", on_reject: skip}
    branches: {true: finish, false: draft_reply}
  - id: finish
    type: transform
"""


@pytest.fixture
def home(cast):
    return f"/rooms/{cast.room.id}/workflows"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_a_request_to_a_saved_workflow(visit, signed_in, cast, home, worker, model):
    model.script("workflow", fenced(REPLY.replace("friendly", "stern")), fenced(REPLY), "Sorry! It ships **today**.")
    page = visit(cast.owner, home)
    look(page, "workflows-empty")
    page.get_by_label("Message").fill("Draft a reply to this complaint, and let me check it: my order is late.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Draft reply, Check tone, Finish")).to_be_visible()
    look(page, "workflows-plan")
    page.get_by_label("What should change?").fill("Be friendly")
    press(page, "Ask for changes")
    expect(page.get_by_role("region", name="YAML")).to_contain_text("friendly")
    assert "Be friendly" in model.requests[2]["messages"][-1]["content"]
    press(page, "Edit")
    expect(page.locator(".numbered > pre")).to_contain_text("1 2 3")
    page.get_by_label("Your version").fill(REPLY + "    next: nowhere")
    press(page, "Approve and run")
    expect(page.get_by_text("'next' leads to 'nowhere'")).to_be_visible()
    page.get_by_label("Your version").fill(REPLY.replace("Send this reply?", "Good to go?"))
    press(page, "Approve and run")
    expect(page.get_by_role("heading", name="Good to go?")).to_be_visible()
    assert "Nothing needs you" in signed_in(cast.manager).get("/inbox").text
    assert inbox_count(cast.owner.id) == 1
    page.goto("/inbox")
    look(page, "workflows-inbox")
    page.get_by_role("link", name="Draft a reply to this complaint").click()
    press(page, "Approve")
    expect(page.locator("#ending strong")).to_have_text("today")
    assert inbox_count(cast.owner.id) == 0
    look(page, "workflows-finished")
    press(page, "Save to this room")
    expect(page.get_by_role("heading", name="Reply to a customer")).to_be_visible()
    look(page, "workflows-saved")
    page.goto(home)
    expect(page.get_by_role("link", name="Draft a reply to this complaint")).to_be_visible()
    look(page, "workflows-index")


def test_a_live_answer_can_be_stopped_and_a_failure_retried(visit, cast, home, chat, model):
    model.script(fail(400), say(f"So far {SCRIPT}", ending="hang"))
    run = chat.post(prompt=SCRIPT, workflow="direct", chatroomId=str(cast.room.id))
    page = visit(cast.owner, f"{home}/runs/{run.id}")
    expect(page.get_by_role("status").first).to_have_text("Failed")
    look(page, "workflows-failed")
    press(page, "Retry from the failed step")
    expect(page.locator("[data-state=running]")).to_contain_text(f"So far {SCRIPT}")
    press(page, "Stop")
    expect(page.get_by_text("This run was stopped.")).to_be_visible()
    assert page.locator("main img").count() == 0


def test_cards_in_chinese_keep_what_is_typed_while_the_run_moves(visit, cast, home, chat, model):
    gate = threading.Event()
    model.script(say("好", gate=gate))
    both = step(
        "同時進行", "parallel", children=[step("詢問", "human_input", prompt="要寄到哪裡？"), step("撰寫", "llm_call")]
    )
    rest = [step("金鑰", "secure_input"), step("等待", "wait_signal", signal_name="出貨")]
    run = chat.run(both, *rest, prompt="請安排出貨", chatroomId=str(cast.room.id))
    page = visit(cast.owner, f"{home}/runs/{run.id}", language="zh-hant", narrow=True)
    page.get_by_label("要寄到哪裡？").fill("台北")
    look(page, "workflows-input-zh")
    gate.set()
    expect(page.locator("[data-state=done]")).to_have_count(1)
    expect(page.get_by_label("要寄到哪裡？")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("form.card")).to_contain_text("台北")
    page.locator("[type=password]").fill("hunter2")
    press(page, "送出")
    press(page, "送出訊號")
    expect(page.locator("#status")).to_have_text("已完成")
    assert "hunter2" not in page.content()


def test_writing_editing_and_deleting_yaml(visit, cast, home):
    page = visit(cast.member, home)
    press(page, "Write YAML")
    editor = page.locator("#workflow-yaml")
    expect(editor).to_have_value(ORDER_EXAMPLE.read_text())
    look(page, "workflows-editor")
    editor.fill("name: x\nsteps: 5")
    press(page, "Save")
    expect(page.get_by_text("Line 2 'steps' must be a list")).to_be_visible()
    editor.fill(REPLY)
    press(page, "Save")
    press(page, "Edit")
    editor.fill(workflow(step(SCRIPT, "transform"), name=SCRIPT))
    press(page, "Save")
    expect(page.get_by_role("heading", name=SCRIPT)).to_be_visible()
    press(page, "Delete")
    page.locator("dialog[open]").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Workflows")
    expect(page.get_by_role("link", name=SCRIPT)).to_have_count(0)


def test_a_stale_card_does_not_answer_the_next_round(chat, cast, home, signed_in):
    run = chat.run(step("ask", "human_approval", on_reject="skip", next="ask"), chatroomId=str(cast.room.id))
    run.request()
    stale = Wait.objects.get(run=run.id).id
    run.send("resume", stepId="ask")
    run.request()
    assert signed_in(cast.owner).post(f"{home}/runs/{run.id}/answers/{stale}").status_code == 409
    assert signed_in(cast.member).get(f"{home}/runs/{run.id}").status_code == 404


def test_queries_do_not_grow_with_runs_or_steps(chat, cast, home, signed_in):
    client, counts = signed_in(cast.owner), []
    for size in (1, 300):
        cast.owner.post(f"{cast.url}/workflows", {"yaml": workflow(step("s", "transform"), name=f"w{size}")})
        run = chat.run(*(step(f"s{number}", "transform") for number in range(size)), chatroomId=str(cast.room.id))
        run.finish()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(home).status_code == client.get(f"{home}/runs/{run.id}").status_code == 200
        counts.append(len(queries))
    assert counts[1] <= counts[0]


def test_every_step_type_has_words():
    assert set(labels.STEP_TYPES) == set(STEP_TYPES)


def test_the_page_says_when_no_model_is_connected(visit, cast, home, request):
    page = visit(cast.owner, home)
    expect(page.get_by_text("No model is connected yet.")).to_be_visible()
    look(page, "workflows-no-model")
    request.getfixturevalue("model")
    page.reload()
    expect(page.get_by_text("No model is connected yet.")).to_have_count(0)
