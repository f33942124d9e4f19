from importlib import import_module

from django.db import connection

from composer.workflows import limits
from composer.workflows.models import RunRequest
from tests.support.model import fail
from tests.support.workflows import Chat, step, workflow

UPPER = workflow(step("up", "transform", op="uppercase"), name="upper")
LOWER = workflow(step("down", "transform", op="lowercase"), name="lower")
ANSWER = workflow(step("answer", "llm_call"))
ASK = step("ask", "human_input")


def heard(request):
    return [message["content"] for message in request["messages"] if message["role"] != "system"]


def finished(run):
    run.finish()
    return run


def test_an_actor_keeps_its_id_and_its_workflow(chat, cast):
    first = finished(chat.post(prompt="a", workflowYaml=UPPER))
    other = finished(chat.post(prompt="x", workflowYaml=LOWER))
    second = chat.post(prompt="b", agentId=first.actor_id)
    assert (second.output, second.actor_id) == ("B", first.actor_id)
    assert second.id != first.id
    assert second.of_kind("aevatar.run.context")[0]["actorId"] == second.frames[-1]["threadId"] == first.actor_id
    assert [agent["id"] for agent in cast.owner.get("/api/agents").json()] == [first.actor_id, other.actor_id]


def test_a_bundle_then_a_name_win_over_the_actors_workflow_and_replace_it(chat, model):
    model.script("Named", "Again")
    actor = chat.post(prompt="a", workflowYaml=UPPER).actor_id
    choices = [{"workflowYamls": [LOWER], "workflow": "direct"}, {}, {"workflow": "direct"}, {}]
    runs = [finished(chat.post(prompt="Bb", agentId=actor, **choice)) for choice in choices]
    assert [run.output for run in runs] == ["bb", "bb", "Named", "Again"]
    assert {run.actor_id for run in runs} == {actor}


def test_the_roles_of_a_later_run_remember_the_exchange(chat, model):
    model.script("direct", "Hello, Ann", fail(400), "direct", "Ann")
    actor = finished(chat.post(prompt="I am Ann")).actor_id
    assert chat.post(prompt="This one fails", agentId=actor).error
    assert chat.post(prompt="Who am I?", agentId=actor).output == "Ann"
    classifier, assistant = map(heard, model.requests[-2:])
    assert classifier[:-1] == ["I am Ann", "Hello, Ann"]
    assert assistant == ["I am Ann", "Hello, Ann", "Who am I?"]


def test_memory_keeps_the_newest_that_fit(chat, model):
    model.respond = lambda request: "ok"
    long = "x" * limits.REMEMBERED_CHARACTERS
    actor = finished(chat.post(prompt=f"1{long}", workflowYaml=ANSWER)).actor_id
    for prompt in f"2{long}", "3", "4":
        chat.post(prompt=prompt, agentId=actor).finish()
    assert [text[:2] for text in heard(model.requests[-1])] == ["2x", "ok", "3", "ok", "4"]
    brief = [{"id": "brief", "max_history_messages": 2}]
    steps = [step("a", "llm_call", role="brief"), step("b", "llm_call", role="brief")]
    chat.run(*steps, roles=brief, prompt="5", agentId=actor).finish()
    assert [heard(request) for request in model.requests[-2:]] == [["4", "ok", "5"], ["5", "ok", "ok"]]


def test_nothing_is_remembered_across_people_or_chatrooms(chat, cast, server, model):
    model.respond = lambda request: "ok"
    room = str(cast.room.id)
    private = finished(chat.post(prompt="private", workflowYaml=ANSWER))
    in_room = finished(chat.post(prompt="in the room", agentId=private.actor_id, chatroomId=room))
    managers = finished(Chat(cast.manager, server).post(prompt="the manager's", agentId=private.actor_id))
    chat.post(prompt="more", agentId=private.actor_id).finish()
    assert private.actor_id == in_room.actor_id != managers.actor_id
    assert [heard(request) for request in model.requests[1:]] == [
        *(["in the room"], ["the manager's"], ["in the room", "ok", "more"])
    ]
    assert cast.manager.get(f"/api/actors/{private.actor_id}", {"runId": private.id}).status_code == 409


def test_each_run_of_an_actor_can_be_read_and_answered(chat, cast):
    first = chat.run(ASK)
    second = chat.post(prompt="again", agentId=first.actor_id)
    first.request()
    second.request()
    assert first.send("resume", userInput="one").json()["runId"] == first.id
    assert second.send("resume", userInput="two").json()["actorId"] == first.actor_id
    assert (first.output, second.output) == ("one", "two")
    url = f"/api/actors/{first.actor_id}"
    for query, run in ({}, second), ({"runId": first.id}, first), ({"runId": second.id}, second):
        assert cast.owner.get(url, query).json()["runId"] == run.id
        assert cast.owner.get(f"{url}/timeline", query).json()[0]["message"] == run.output
        assert chat.open("GET", f"{url}/events", params=query).output == run.output
    stranger = chat.run(ASK)
    assert first.send("stop", runId=stranger.id).json()["code"] == "RUN_MISMATCH"
    assert second.snapshot()["lastOutput"] == "two"


def test_a_step_id_is_needed_only_while_several_steps_wait(chat):
    run = chat.run(step("each", "foreach", sub_step_type="human_input"), step("go", "wait_signal"), prompt="a---b")
    run.request()
    run.request()
    refused = run.send("resume", userInput="x")
    assert (refused.status_code, "'each_item_0', 'each_item_1'" in refused.json()["message"]) == (400, True)
    assert run.send("resume", stepId="each_item_0", userInput="A").status_code == 200
    assert run.send("resume", stepId=None, userInput="B").json()["stepId"] == "each_item_1"
    run.until("aevatar.workflow.waiting_signal")
    assert run.send("resume", userInput="x").json()["code"] == "STEP_NOT_WAITING"
    assert run.send("signal", signalName="default").status_code == 200
    assert run.output == "A\n---\nB"


def test_an_actor_stored_with_the_earlier_auto_streams_only_the_answer(chat, model):
    model.script("direct", "One", "direct", "Two")
    first = finished(chat.post(prompt="a"))
    request = RunRequest.objects.get(run=first.id)
    request.bundle = {"auto": request.bundle["auto"].replace("      stream: false\n", "")}
    request.save()
    with connection.cursor() as cursor:
        cursor.execute(*import_module("composer.workflows.migrations.0002_actors").QUIET_CLASSIFIER)
    assert finished(chat.post(prompt="b", agentId=first.actor_id)).said == ["Two"]
