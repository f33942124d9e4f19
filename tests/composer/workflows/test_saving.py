import pytest
from playwright.sync_api import expect

from composer.workflows.catalog import BUILT_IN_NAMES, built_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.mistakes import Signature, find_mistakes
from composer.workflows.models import SavedWorkflow
from tests.commands.plans.room_files.rooms import another_room, export, send
from tests.composer.workflows.shop import PLACE
from tests.support.workflows import step, workflow

COMMANDS = {"Place order": Signature(["customer", "lines"], ["number", "total"])}
TYPO = step("place", "command", command="Plaec order")


def reads(text):
    return step("s", "assign", value=text)


MISTAKES = [
    (TYPO, "did you mean 'Place order'"),
    (step("s", "tool_call", tool="nothing"), "no command 'nothing'"),
    (step("s", "foreach", sub_step_type="command", sub_param_command="Plaec order"), "did you mean 'Place order'"),
    (step("s", "command", command="Place order", inputs={"custmer": "x"}), "did you mean 'customer'"),
    ({**PLACE, "branches": {"pending_aproval": "draft"}}, "did you mean 'pending_approval'"),
    (reads("${uper(n)}"), "did you mean 'upper'"),
    (step("s", "human_input", promt="Who?"), "did you mean 'prompt'"),
    (step("s", "while", step="human_input", sub_param_promt="Who?", max_iterations=2), "did you mean 'prompt'"),
    ({"id": "s", "prompt": "Summarise"}, "prompt_prefix"),
    (step("s", "transform", op="uppercse"), "did you mean 'uppercase'"),
    (step("s", "human_input", timeout="1h"), "must be a number"),
    (step("s", "delay", duration_ms=3_600_000), "'duration_ms' can be at most 300,000"),
    (step("s", "foreach", sub_step_type="reflect", sub_param_max_rounds=0), "'max_rounds' must be at least 1"),
    ({**step("s", "human_approval"), "timeout_ms": 86_400_000}, "'timeout_ms' can be at most 600,000"),
    ({**reads("x"), "retry": {"max_attempts": 20}}, "'max_attempts' can be at most 10"),
    (step("s", "connector_call"), "needs the parameter 'connector'"),
    (reads("${steps.drfat.output}"), "no step 'drfat' (did you mean 'draft'?)"),
    (reads("${upper(steps.nothing.json.a)}"), "no step 'nothing'"),
    (reads("${draft.json.total}"), "write steps.draft.output"),
    (reads("${drafts}"), "did you mean 'draft'"),
    (reads("${steps.draft.json.totl}"), "did you mean 'total'"),
]


def mistakes_in(*steps):
    return list(map(str, find_mistakes(load_workflow(workflow({**PLACE, "id": "draft"}, *steps)), COMMANDS)))


@pytest.mark.parametrize(("written", "message"), MISTAKES)
def test_a_slip_is_named_with_its_line(written, message):
    (found,) = mistakes_in(written)
    assert found.startswith("line 8: ") and message in found


def test_what_only_a_run_can_know_is_let_through():
    each = step("each", "foreach", sub_step_type="${kind}", sub_param_anything="${item}${index}")
    text = "${region}${variables.drafts}${steps.each_item_0.output}${steps.draft.json.total}"
    assert mistakes_in(each, reads(text), step("c", "command", command="${input}", inputs={"x": "1"})) == []
    for name in BUILT_IN_NAMES:
        assert find_mistakes(load_workflow(built_in(name).yaml), {}) == []


def test_saving_refuses_a_slip_but_what_is_stored_still_opens_and_runs(shop, cast, visit):
    response = cast.owner.post(f"{cast.url}/workflows", {"yaml": workflow(TYPO)})
    assert (response.status_code, response.json()["detail"]["errors"][0]["line"]) == (400, 4)
    saved = shop.add("workflows", {"yaml": workflow(PLACE)})
    old = workflow(step("s", "assign", value="ran", colour="red"))
    SavedWorkflow.objects.filter(id=saved["id"]).update(yaml=old)
    assert shop.chat.post(prompt="x", workflow="test", chatroomId=shop.room).output == "ran"
    page = visit(cast.owner, f"/rooms/{shop.room}/workflows/{saved['id']}")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Line 4 step 's': unknown assign parameter 'colour'")).to_be_visible()


def test_a_room_file_opens_with_a_workflow_that_saving_would_refuse(cast):
    saved = cast.owner.post(f"{cast.url}/workflows", {"yaml": workflow(step("s", "transform"))}).json()
    SavedWorkflow.objects.filter(id=saved["id"]).update(yaml=workflow(TYPO))
    other = another_room(cast)
    assert send(other, export(cast)).status_code == 200
    assert SavedWorkflow.objects.get(chatroom=other.room.id).yaml == workflow(TYPO)
