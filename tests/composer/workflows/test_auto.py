from composer.workflows.language.fences import fenced
from tests.support.workflows import step, workflow

SHOUT = fenced(workflow(step("shout", "transform", op="uppercase"), name="shout"))
WHISPER = workflow(step("whisper", "transform", op="lowercase"), name="whisper")
BROKEN = fenced(workflow(step("s", "nonsense", timeout=5)))


def last_message(request):
    return request["messages"][-1]["content"]


def test_a_question_is_answered_directly(chat, model):
    model.script("direct", "Forty-two")
    run = chat.post(prompt="$5 or $6?")
    assert (run.output, run.said) == ("Forty-two", ["Forty-two"])
    assert run.of_kind("aevatar.run.context")[0]["workflowName"] == "auto"
    assert last_message(model.requests[1]) == "$5 or $6?"


def test_the_approved_workflow_runs_on_the_request_and_a_comment_changes_nothing(chat, model):
    model.script("Workflow.", f"Here it is:\n{SHOUT}")
    run = chat.post(prompt="Say ${it}", workflow="auto")
    request = run.answer(approved=True, userInput="looks good")
    assert (request["stepId"], request["content"]) == ("show_for_approval", SHOUT)
    assert run.output == "SAY ${IT}"


def test_errors_and_feedback_go_back_to_the_planner(chat, model):
    model.script("workflow", BROKEN, SHOUT, fenced(WHISPER))
    run = chat.post(prompt="Be Quiet")
    run.answer(approved=False, userInput="less noise")
    run.answer(approved=True)
    assert run.output == "be quiet"
    assert "unknown step type 'nonsense'" in last_message(model.requests[2])
    assert "[User feedback]\nless noise" in last_message(model.requests[3])


def test_review_hands_back_an_edit_once_it_is_valid(chat, model):
    model.script(SHOUT, SHOUT)
    run = chat.post(prompt="Plan", workflow="auto_review")
    run.answer(approved=True, editedContent=BROKEN)
    run.answer(approved=True, editedContent=WHISPER)
    assert run.output == fenced(WHISPER)
    assert "whisper" not in run.steps


def test_what_review_hands_back_runs_as_it_is(chat, model):
    model.script("workflow", SHOUT)
    review = chat.post(prompt="Plan", workflow="auto_review")
    review.answer(approved=True)
    assert (review.output, review.said) == (SHOUT, [SHOUT])
    assert chat.post(prompt="a", workflowYamls=[review.output]).output == "A"
    assert chat.post(prompt="a", workflowYaml=f"\n{review.output}\n").output == "A"
    calling = workflow(step("call", "workflow_call", workflow="shout"))
    assert chat.post(prompt="a", workflowYamls=[calling, review.output]).output == "A"


def test_a_fence_inside_a_bare_workflow_stays_text(chat):
    assert chat.run(step("example", "assign", value=SHOUT)).output == SHOUT


def test_scores_and_critiques_are_not_assistant_messages(chat, model):
    model.script("4", "Too passive", "Better", "PASS")
    run = chat.run(step("judge", "evaluate"), step("polish", "reflect"))
    assert (run.output, run.said) == ("Better", ["Better"])


def test_a_draft_may_not_draft_in_turn_and_refinement_has_a_limit(chat, model):
    model.respond = lambda request: fenced(workflow(step("s", "dynamic_workflow")))
    run = chat.post(prompt="Loop")
    assert "Refinement limit" in run.error
    assert run.steps.count("refine_yaml") == 10
