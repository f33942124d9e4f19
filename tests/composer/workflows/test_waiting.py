import json
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from chatrooms.core.auth.credentials import Caller
from composer.workflows.models import MemoryNode, Wait, WorkflowRun
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.support.program import wait_for
from tests.support.workflows import step, workflow

ASK = step("ask", "human_approval", prompt="Go, ${input}?")
SIGNAL = step("wait", "wait_signal", signal_name="Go")


def test_an_approval_request_is_flat_and_an_edit_wins(chat):
    run = chat.run(ASK)
    request = run.answer(approved=True, userInput="comment", editedContent="edit")
    expected = {"runId": run.id, "prompt": "Go, hello?", "suspensionType": "human_approval", "content": "hello"}
    assert expected.items() <= request.items()
    assert run.output == "edit"


def test_a_rejection_can_carry_feedback_on(chat):
    run = chat.run(step("ask", "human_approval", on_reject="skip"))
    run.answer(feedback="no")
    assert run.output == "[Previous content]\nhello\n\n[User feedback]\nno"


def test_input_sets_its_variable(chat):
    run = chat.run(step("ask", "human_input", variable="city"), step("use", "assign", value="To ${city}"))
    run.answer(userInput="台北")
    assert run.output == "To 台北"


def test_timeouts_fire(chat):
    failing = chat.run(step("ask", "human_approval", timeout=1))
    skipping = chat.run(step("ask", "human_input", timeout=1, on_timeout="skip"))
    assert (failing.error, skipping.output) == ("human_approval timed out after 1s", "hello")
    assert failing.send("resume", stepId="ask", approved=True).status_code == 409


def test_of_two_answers_at_once_one_counts(chat):
    run = chat.run(ASK)
    run.request()

    def answer(text):
        try:
            return run.send("resume", stepId="ask", approved=True, userInput=text).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads:
        statuses = dict(zip(threads.map(answer, "ab"), "ab", strict=True))
    assert sorted(statuses) == [200, 409]
    assert run.output == statuses[200]


def test_resume_errors(chat):
    run = chat.run(ASK)
    run.request()
    faults = [{"runId": " "}, {"actorId": "nobody"}, {"runId": "other"}, {"stepId": "other"}]
    responses = [run.send("resume", **{"stepId": "ask", **fault}) for fault in faults]
    assert [response.status_code for response in responses] == [400, 404, 409, 409]
    assert all(response.json()["error"] for response in responses)


def test_branches_and_called_workflows_wait_each_under_their_own_id(chat):
    each = step("each", "foreach", sub_step_type="workflow_call", sub_param_workflow="child")
    run = chat.run(each, prompt="a---b", others=[workflow(step("ask", "human_input"), name="child")])
    for request in reversed([run.request(), run.request()]):
        assert run.send("resume", stepId=request["stepId"], userInput=request["content"] * 2).status_code == 200
    assert run.output == "aa\n---\nbb"


def test_a_signal_brings_its_payload(chat):
    run = chat.run(SIGNAL)
    run.until("aevatar.workflow.waiting_signal", signalName="Go")
    assert run.send("signal", signalName="other").status_code == 409
    assert run.send("resume", stepId="wait", approved=True).status_code == 409
    assert run.send("signal", signalName="go", payload="sent", commandId="c1").json()["commandId"] == "c1"
    assert run.output == "sent"


def test_an_early_signal_is_kept_for_its_step(chat):
    run = chat.run(ASK, SIGNAL)
    assert run.send("signal", signalName="go", stepId="wait", payload="early").status_code == 200
    run.answer(approved=True)
    assert run.output == "early"
    assert run.of_kind("aevatar.workflow.signal.buffered")[0]["payload"] == "early"


def test_a_secret_is_in_no_frame_or_row(chat):
    run = chat.run(step("key", "secure_input", variable="token"), step("show", "assign", value="${input}${token}"), ASK)
    run.answer(userInput="hunter2")
    assert run.request()["content"] == "[secure input captured]"
    rows = [*MemoryNode.objects.filter(run=run.id).values(), *Wait.objects.filter(run=run.id).values()]
    timeline = chat.person.get(f"/api/actors/{run.id}/timeline").json()
    assert "hunter2" not in str([rows, run.frames, timeline])


def test_the_stream_opens_before_a_delay_ends_and_closing_it_stops_nothing(chat):
    run = chat.run(step("pause", "delay", duration_ms=1500))
    run.until("STEP_STARTED")
    assert run.response.headers["X-Accel-Buffering"] == "no"
    assert run.snapshot()["completionStatus"] == 0
    run.response.close()
    rest = chat.events(run.id, after=run.ids[-1])
    assert list(rest)[-1]["result"] == {"output": "hello"}
    assert rest.ids[0] == run.ids[-1] + 1


def test_stopping_a_waiting_run(chat):
    run = chat.run(ASK)
    run.request()
    wait_for(lambda: run.snapshot()["status"] == "waiting")
    assert [waiting["stepId"] for waiting in run.snapshot()["waiting"]] == ["ask"]
    assert run.send("stop", reason="Changed my mind").status_code == 200
    assert run.error == "The run was stopped: Changed my mind"
    assert run.snapshot()["completionStatus"] == 4
    assert [run.send(action, stepId="ask").status_code for action in ("stop", "retry", "resume")] == [409] * 3


def test_retry_goes_on_from_the_failed_step(chat):
    run = chat.run(step("first", "assign", value="kept"), ASK, step("last", "assign", value="${first}!"))
    run.answer(approved=False)
    assert run.error == "Human approval rejected"
    assert run.send("retry").status_code == 200
    again = run.replay()
    again.until("RUN_ERROR")
    again.answer(approved=True)
    assert (again.output, again.steps) == ("kept!", ["first", "ask", "ask", "last"])


def test_a_run_can_be_stopped_before_any_worker_takes_it(cast, monkeypatch):
    monkeypatch.setattr("composer.workflows.storage.waking.launch", lambda run_id: None)
    run = start_run(Caller(cast.owner.id), ChatRequest(prompt="x", workflow_yamls=[workflow(ASK)]))
    assert cast.owner.post("/api/workflows/stop", {"actorId": run.id, "runId": run.id}).status_code == 200
    assert cast.owner.get(f"/api/actors/{run.id}").json()["status"] == "stopped"


def test_a_long_loop_is_not_read_back_after_each_short_pause(chat):
    pause = step("each", "foreach", sub_step_type="delay", sub_param_duration_ms="${if(lt(index, 2500), 0, 200)}")
    run = chat.run(pause, prompt=json.dumps(list(range(3000))))
    run.until("STEP_FINISHED", stepName="each_item_2500")
    held_under = WorkflowRun.objects.get(id=run.id).fence
    run.until("STEP_FINISHED", stepName="each_item_2540")
    assert WorkflowRun.objects.get(id=run.id).fence == held_under is not None
    run.send("stop")
