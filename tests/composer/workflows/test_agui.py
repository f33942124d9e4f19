"""The AG-UI route, driven by the protocol's own JavaScript client."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from composer.workflows.language.fences import fenced
from composer.workflows.models import WorkflowRun
from tests.composer.workflows.shop import ORDER, Shop
from tests.manual.pages import blocks
from tests.support import npm
from tests.support.model import call, say
from tests.support.workflows import step, workflow

PACKAGES = ("@ag-ui/client@1.0.5", "zod@4.6.7")
DRIVER = Path(__file__).parents[2] / "support" / "agui_client.mjs"
SHOUT = fenced(workflow(step("shout", "transform", op="uppercase"), name="shout"))
APPROVE = step("ask", "human_approval", prompt="Go?")

pytestmark = npm.needs_node


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return npm.install(tmp_path_factory.mktemp("agui"), *PACKAGES)


class Agent:
    """One `HttpAgent`. A run fails the test if the client dropped, stripped or refused any of its events."""

    def __init__(self, process):
        self.process = process

    def attempt(self, content=None, **parameters):
        print(json.dumps({"content": content, **parameters}), file=self.process.stdin, flush=True)
        vars(self).update({"result": None, "refusal": None} | json.loads(self.process.stdout.readline()))
        assert self.warnings == []
        return self

    def run(self, content=None, **parameters):
        assert self.attempt(content, **parameters).refusal is None
        return self

    def start(self, *steps, content="hello", **props):
        return self.run(content, forwardedProps={"workflowYamls": [workflow(*steps)], **props})

    def answers(self, *payloads):
        """`None` cancels."""
        return [
            {
                "interruptId": interrupt["id"],
                "status": "cancelled" if payload is None else "resolved",
                "payload": payload,
            }
            for interrupt, payload in zip(self.interrupts, payloads, strict=True)
        ]

    def resume(self, *payloads, content=None):
        return self.run(content, resume=self.answers(*payloads))

    @property
    def transcript(self):
        return [(message["role"], message.get("content")) for message in self.messages]


@pytest.fixture
def connect(installed, cast, server, worker):
    def connect(person=cast.owner, thread="thread 1"):
        config = json.dumps({"url": f"{server.url}/api/ag-ui", "headers": person.headers, "threadId": thread})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen(["node", DRIVER, installed, config], **pipes))
        stack.callback(process.kill)
        return Agent(process)

    with ExitStack() as stack:
        yield connect


def test_a_thread_is_a_conversation_of_one_person(connect, cast, model):
    model.script("direct", say("Hello, Ann", reasoning="A name"), "direct", "Ann", "direct", "No idea")
    agent = connect().run("I am Ann").run("Who am I?", runId="second")
    assert agent.transcript == [
        *(("user", "I am Ann"), ("reasoning", "A name"), ("assistant", "Hello, Ann")),
        *(("user", "Who am I?"), ("assistant", "Ann")),
    ]
    assert [(event["threadId"], event["runId"]) for event in (agent.events[0], agent.events[-1])] == [
        ("thread 1", "second")
    ] * 2
    connect(cast.member).run("Who am I?")
    heard = [[message["content"] for message in request["messages"][1:]] for request in model.requests[3::2]]
    assert heard == [["I am Ann", "Hello, Ann", "Who am I?"], ["Who am I?"]]


def test_a_draft_is_rejected_then_approved_and_runs(connect, model):
    model.script("workflow", SHOUT, SHOUT)
    agent = connect().run("say it")
    (interrupt,) = agent.interrupts
    assert (interrupt["reason"], interrupt["metadata"]["content"]) == ("human_approval", SHOUT)
    agent.resume({"approved": False, "feedback": "louder"})
    assert "louder" in model.requests[-1]["messages"][-1]["content"]
    agent.resume({"approved": True})
    assert (agent.result, agent.interrupts) == ({"output": "SAY IT"}, [])
    assert [content for _, content in agent.transcript] == ["say it", SHOUT, SHOUT, "SAY IT"]


def test_the_manuals_example_approves_a_draft(installed, cast, server, worker, model):
    model.script("workflow", SHOUT)
    key = cast.owner.api_key(scopes=["run", "write"])
    (example,) = blocks("integrators/ag-ui.md", "js")
    script = f'const url = "{server.url}", token = "{key.token}";\n{example}'
    done = subprocess.run(["node", "--input-type=module"], input=script, cwd=installed, capture_output=True, text=True)
    assert done.stdout.endswith("MY TEA CAME LATE.\n"), done.stderr


def test_the_questions_of_a_fan_out_come_together_and_are_answered_all_or_none(connect, model):
    model.respond = lambda request: say("slow", delay=0.3 * (request["messages"][-1]["content"] == "b"))
    each = step("each", "foreach", children=[step("think", "llm_call"), step("ask", "human_input", timeout=600)])
    agent = connect().start(each, content="a---b")
    assert [bool(interrupt["expiresAt"]) for interrupt in agent.interrupts] == [True, True]
    refusal = agent.attempt(resume=agent.answers({"userInput": "lost"}, {})).refusal
    assert (refusal["status"], refusal["message"]) == (400, "The `payload` for a human_input needs `userInput`.")
    assert agent.resume({"userInput": "A"}, {"userInput": "B"}).result == {"output": "A\n---\nB"}


def test_a_command_that_the_model_chose_is_confirmed_and_its_result_joins_its_call(connect, cast, chat, model):
    shop = Shop(cast, chat)
    model.script(call(shop.command["agent_tool_name"], ORDER), "Placed")
    agent = connect().run("Order", forwardedProps={"workflow": "direct", "chatroomId": shop.room})
    assert (agent.interrupts[0]["reason"], shop.customers) == ("command_confirmation", [])
    _, asked, result, answer = agent.resume({"approved": True}).messages
    (made,) = asked["toolCalls"]
    assert json.loads(made["function"]["arguments"]) == ORDER
    assert (result["toolCallId"], json.loads(result["content"])["total"]) == (made["id"], "20.00")
    assert (answer["content"], shop.customers) == ("Placed", [ORDER["customer"]])


def test_cancelling_stops_the_run_and_a_new_message_starts_the_next(connect, cast):
    agent = connect().start(APPROVE).resume(None)
    assert agent.events[-1]["outcome"] == {"type": "cancelled"}
    agent.run("second").resume(None, content="third")
    assert agent.interrupts[0]["metadata"]["content"] == "third"
    runs = WorkflowRun.objects.filter(starter=cast.owner.id).order_by("created_at")
    assert [run.status for run in runs] == ["stopped", "stopped", "waiting"]


def test_a_thread_goes_on_after_a_resumed_run_has_failed(connect):
    agent = connect().start(APPROVE).resume({"approved": False})
    assert (agent.events[-1]["type"], agent.events[-1]["message"]) == ("RUN_ERROR", "Human approval rejected")
    assert agent.resume(None, content="again").resume({"approved": True}).result == {"output": "again"}


def test_a_client_that_lost_its_state_gets_the_open_question_back(connect):
    first = connect().start(APPROVE, APPROVE | {"id": "again"})
    reloaded = connect().run().resume({"approved": True, "editedContent": "edited"})
    refusal = first.attempt(resume=first.answers({"approved": True})).refusal
    assert (refusal["status"], refusal["code"]) == (409, "STEP_NOT_WAITING")
    assert first.resume(None).interrupts[0]["metadata"] == reloaded.interrupts[0]["metadata"]
    assert first.resume({"approved": True}).result == {"output": "edited"}


def test_a_replay_goes_past_a_failure_that_was_retried(connect, cast):
    agent = connect().start(APPROVE).resume({"approved": False})
    run = WorkflowRun.objects.get(starter=cast.owner.id)
    assert cast.owner.post("/api/workflows/retry", {"actorId": run.actor_id, "runId": run.id}).status_code == 200
    assert agent.resume(None).resume({"approved": True}).result == {"output": "hello"}


def test_parts_and_context_reach_the_model(connect, model):
    model.script("A dot")
    picture = {"type": "image", "source": {"type": "data", "value": "AAAA", "mimeType": "image/png"}}
    options = {"forwardedProps": {"workflow": "direct"}, "context": [{"description": "Page", "value": "Orders"}]}
    agent = connect().run([{"type": "text", "text": "What is it?"}, picture], **options)
    text, context, image = model.requests[0]["messages"][-1]["content"]
    assert (text["text"], context["text"]) == ("What is it?", "Page: Orders")
    assert image["image_url"]["url"] == "data:image/png;base64,AAAA"
    assert agent.attempt([picture | {"type": "document"}]).refusal["code"] == "INVALID_INPUT_PART"


def test_only_a_threads_owner_can_answer_it(connect, cast):
    agent = connect().start(APPROVE, chatroomId=str(cast.room.id))
    (answer,) = agent.answers({"approved": True})
    body = {"threadId": "thread 1", "runId": "r", "resume": [answer]}
    callers = [cast.anonymous, cast.member, cast.owner.api_key(read_only=True)]
    assert [caller.post("/api/ag-ui", body).status_code for caller in callers] == [401, 404, 403]
    for faulty in {"resume": [answer | {"interruptId": "x"}]}, {"resume": [], "threadId": "new"}:
        assert cast.owner.post("/api/ag-ui", body | faulty).status_code == 400
    assert agent.resume({"approved": True}).result == {"output": "hello"}


def test_a_repeat_under_one_idempotency_key_gets_the_same_stream(chat, cast):
    def last_event(key, **body):
        options = {"json": {"threadId": "t", "runId": key, **body}, "headers": {"Idempotency-Key": key}}
        first, again = (list(chat.open("POST", "/api/ag-ui", **options))[-1] for _ in range(2))
        assert first == again
        return first

    props = {"workflowYamls": [workflow(APPROVE)]}
    paused = last_event("start", messages=[{"role": "user", "content": "hello"}], forwardedProps=props)
    (interrupt,) = paused["outcome"]["interrupts"]
    answer = {"interruptId": interrupt["id"], "status": "resolved", "payload": {"approved": True}}
    assert last_event("answer", resume=[answer])["result"] == {"output": "hello"}
    assert WorkflowRun.objects.filter(starter=cast.owner.id).count() == 1
