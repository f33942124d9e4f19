import json
import threading
from base64 import b64encode

from composer.llm.catalog import save_model
from tests.support.model import ScriptedModel, fail, hang, say
from tests.support.workflows import kind_of, step

SEP = "\n---\n"
WRITER = {"id": "writer", "system_prompt": "Write.", "temperature": 0.5}


def contents(request):
    return [message["content"] for message in request["messages"]]


def test_an_answer_streams_with_its_reasoning(chat, model):
    model.script(say("Two words", reasoning="Hmm"))
    run = chat.post(prompt=" Explain ", workflow="DIRECT")
    assert run.output == "Two words"
    assert [kind_of(frame) for frame in run.frames[2:-2]] == [
        *("STEP_STARTED", "aevatar.step.request", "aevatar.llm.reasoning", "TEXT_MESSAGE_START"),
        *(
            "TEXT_MESSAGE_CONTENT",
            "TEXT_MESSAGE_CONTENT",
            "TEXT_MESSAGE_END",
            "STEP_FINISHED",
            "aevatar.step.completed",
        ),
    ]
    assert contents(model.requests[0])[-1] == "Explain"


def test_text_arrives_while_the_model_is_still_writing_and_stop_ends_it(chat, model):
    model.script(say("So far", ending="hang"))
    run = chat.post(prompt="go", workflow="direct")
    run.until("TEXT_MESSAGE_CONTENT", delta="far")
    assert run.send("stop").status_code == 200
    assert run.finish()["code"] == "RUN_STOPPED"


def test_a_role_keeps_its_history(chat, model):
    model.script("one", "two", "three")
    steps = [step("a", "llm_call", role="writer", prompt_prefix="Draft:"), step("b", "llm_call")]
    assert chat.run(*steps, step("c", "llm_call", role="writer"), roles=[WRITER]).output == "three"
    assert contents(model.requests[1]) == ["one"]
    assert contents(model.requests[2]) == ["Write.", "Draft:\n\nhello", "one", "two"]
    assert model.requests[2]["temperature"] == 0.5


def test_items_join_in_order_and_do_not_hear_one_another(chat, model):
    model.respond = lambda request: say(contents(request)[-1].upper(), delay=0.3 * (contents(request) == ["a"]))
    assert chat.run(step("each", "foreach_llm", max_concurrent_workers=2), prompt="a---b---c").output == SEP.join("ABC")
    assert sorted(map(contents, model.requests)) == [["a"], ["b"], ["c"]]


def test_workers_are_asked_at_once_and_can_vote(chat, model):
    gate = threading.Event()
    model.respond = lambda request: say(contents(request)[0], gate=gate)
    roles = [{"id": "a", "system_prompt": "short"}, {"id": "b", "system_prompt": "the longest"}]
    run = chat.run(step("p", "parallel", workers="a, b", vote_step_type="vote"), roles=roles)
    model.wait_for_requests(2)
    gate.set()
    assert (run.output, run.steps) == ("the longest", ["p", "p_sub_0", "p_sub_1", "p_vote"])


def test_a_race_takes_the_first_success(chat, model):
    model.script(hang(), fail(400), say("winner", delay=0.2))
    assert chat.run(step("r", "race", count=3)).output == "winner"


def test_a_low_score_takes_its_branch(chat, model):
    model.script("I give it 2 of 5")
    judge = step("j", "judge", on_below="poor", branches={"poor": "redo"})
    run = chat.run(judge, step("ship", "transform"), step("redo", "transform"))
    assert (run.output, run.steps) == ("hello", ["j", "redo"])
    assert run.of_kind("aevatar.step.completed")[0]["annotations"] == {
        "evaluate.score": "2",
        "evaluate.passed": "false",
    }


def test_reflection_rewrites_until_it_passes(chat, model):
    model.script("Too passive", "Better", "PASS")
    assert chat.run(step("r", "reflect")).output == "Better"


def test_a_failed_call_is_retried(chat, model):
    model.script(say("Half an", ending="cut"), "Whole")
    assert chat.run(step("s", "llm_call", retry={"delay_ms": 0})).output == "Whole"


def test_a_silent_model_meets_the_steps_time_limit(chat, model):
    model.respond = lambda request: hang()
    assert chat.run(step("s", "llm_call", policies={"timeout_ms": 300})).error == "TIMEOUT after 300ms"
    assert chat.run(step("s", "llm_call", llm_timeout_ms=300)).error == "The model call timed out after 300ms"


def test_a_role_may_name_a_catalog_model(chat, model):
    model.script("pinned")
    with ScriptedModel() as other:
        other.script("named")
        save_model("second", "openai", "second", other.base_url, api_key="")
        for name, output in ("second", "named"), ("not-in-the-catalog", "pinned"):
            assert chat.run(step("s", "llm_call", role="r"), roles=[{"id": "r", "model": name}]).output == output


def test_quotas_apply(chat, model, cast):
    quota = {"scope": "user", "scope_id": cast.owner.id, "category": "workflow_chat", "monthly_tokens": 10}
    assert cast.root.put("/root/quotas", quota).status_code == 200
    model.script("one", "two")
    assert "Budget exceeded" in chat.run(step("a", "llm_call"), step("b", "llm_call")).error
    assert len(model.requests) == 1


def test_media_reaches_the_model(chat, model):
    model.script("A dot")
    parts = [
        {"type": "image", "dataBase64": "AAAA"},
        {"type": "audio", "uri": "data:audio/wav;base64,AAAA"},
        {"type": "x"},
    ]
    assert chat.post(inputParts=parts, workflow="direct").output == "A dot"
    text, image, audio = contents(model.requests[0])[-1]
    assert text["text"] == "[image], [audio]"
    assert image["image_url"]["url"] == "data:image/png;base64,AAAA"
    assert audio["input_audio"] == {"data": "AAAA", "format": "wav"}


def test_media_is_never_fetched_from_loopback(chat, model, receiver):
    model.script("Heard")
    assert chat.post(inputParts=[{"type": "audio", "uri": f"{receiver.url}/a.wav"}], workflow="direct").error
    assert receiver.received == []


def test_a_picture_that_the_model_makes_is_sent_as_a_media_chunk(chat, model, receiver):
    picture = {"mimeType": "image/png", "data": b64encode(b"\x89PNG pixels").decode()}
    content = {"role": "model", "parts": [{"text": "Here"}, {"inlineData": picture}]}
    event = json.dumps({"candidates": [{"content": content, "finishReason": "STOP"}]})
    receiver.answers.append((200, f"data: {event}\n\n".encode(), {"Content-Type": "text/event-stream"}))
    save_model("painter", "google", "gemini-3.5-flash-lite", receiver.url, api_key="key")
    run = chat.run(step("draw", "llm_call", role="r"), roles=[{"id": "r", "model": "painter"}], sessionId="s")
    assert run.output == "Here"
    part = {"type": "image", "mediaType": "image/png", "dataBase64": picture["data"]}
    assert run.of_kind("aevatar.media.chunk") == [{"sessionId": "s", "stepId": "draw", "agentId": "r", "part": part}]
