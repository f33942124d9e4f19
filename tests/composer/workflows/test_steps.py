import json

import pytest

from tests.support.program import wait_for
from tests.support.workflows import step, workflow

SEP = "\n---\n"
RECORDS = '{"rows": [{"id": 1, "at": 9, "x": 0}, {"id": 9007199254740993, "at": 10}, {"id": 3, "at": 1}]}'


def say(step_id, value, **keys):
    return step(step_id, "assign", value=value, **keys)


@pytest.mark.parametrize(
    ("only_step", "prompt", "output"),
    [
        (step("s", "transform", op="LowerCase"), "AB", "ab"),
        (step("s", "transform", op="count_words"), "a  b c", "3"),
        (step("s", "transform", op="take", n=2), "a\nb\nc", "a\nb"),
        (step("s", "transform", op="take_last", count=2), "a\nb\nc", "b\nc"),
        (step("s", "transform", op="split"), "a\n\n b", f"a{SEP}b"),
        (step("s", "transform", op="join", separator=" | "), f"a{SEP}b", "a | b"),
        (step("s", "transform", op="json_parse", path="rows.1.id"), RECORDS, "9007199254740993"),
        (step("s", "transform", op="template", template="<${input}>"), "a", "<a>"),
        (step("s", "assign", value="${input}!"), "$5", "$5!"),
        (step("s", "vote_consensus"), f"a{SEP}ccc{SEP}bb", "ccc"),
        (step("s", "assert", check="regex", pattern=r"^\d{3}$"), "123", "123"),
        (step("s", "guard", check="max_length", max=1, on_fail="skip"), "long", "long"),
        (step("s", "loop", step="assign", max_iterations=3, sub_param_value="${input}${iteration}"), "x", "x012"),
        (
            step("s", "while", step="assign", condition="${lt(output, 9)}", sub_param_value="${mul(input, 2)}"),
            "1",
            "16",
        ),
        (step("s", "while", max_iterations=2, children=[say("a", "${input}a"), say("b", "${input}b")]), "-", "-abab"),
        (step("s", "for_each", sub_step_type="transform", sub_param_op="uppercase"), '["a", "b"]', f"A{SEP}B"),
        (step("s", "foreach", delimiter=",", children=[say("a", "${index}${item}")]), "a, ,b", f"0a{SEP}1b"),
        (step("s", "foreach", sub_step_type="transform"), "---", ""),
        (step("s", "map_reduce", map_step_type="transform", reduce_step_type="vote"), f"a{SEP}bb", "bb"),
        (step("s", "mapreduce", map_step_type="transform", reduce_step_type=""), "a---b", f"a{SEP}b"),
        (step("s", "parallel", sub_step_type="assign", sub_param_value="${index}"), "x", f"0{SEP}1{SEP}2"),
        (step("s", "race", children=[step("slow", "delay", duration_ms=9000), say("quick", "won")]), "x", "won"),
        (step("s", "transform", op="uppercase", children=[say("after", "${input}!")]), "a", "A!"),
        (step("s", "connector_call", connector="nobody", optional=True), "kept", "kept"),
    ],
)
def test_outputs(chat, only_step, prompt, output):
    assert chat.run(only_step, prompt=prompt).output == output


@pytest.mark.parametrize(
    ("only_step", "cause"),
    [
        (step("s", "transform", op="shout"), "unknown op 'shout'"),
        (step("s", "transform", op="take", n="few"), "'n' must be a number"),
        (step("s", "transform", op="json_extract"), "not valid JSON"),
        (step("s", "guard", check="contains", keyword="@"), "does not contain '@'"),
        (step("s", "guard", check="regex", pattern="("), "regex is invalid"),
        (step("s", "foreach", sub_step_type="guard", sub_param_check="json_valid"), "not valid JSON"),
        (step("s", "race", sub_step_type="guard", sub_param_check="json_valid"), "All race branches failed"),
        (step("s", "workflow_call", workflow="nowhere"), "'nowhere' was not found"),
        (step("s", "llm_call", agent_type="Bridge"), "not available here"),
        (step("s", "llm_call"), "workflow_chat"),
        (step("s", "http_get", url="http://127.0.0.1/"), "needs the parameter 'connector'"),
        (step("s", "command", command="Place order"), "chatroomId"),
    ],
)
def test_failures(chat, only_step, cause):
    assert cause in chat.run(only_step).error


def test_json_extract_sorts_cuts_and_keeps_numbers_exact(chat):
    extract = step("s", "transform", op="json_extract", path="rows", fields="id", sort_by="at", order="desc", n=2)
    assert json.loads(chat.run(extract, prompt=RECORDS).output) == [{"id": 9007199254740993}, {"id": 1}]


@pytest.mark.parametrize(("prompt", "taken"), [("NO", "b"), ("not now", "c"), ("say yes", "a"), ("?", "d")])
def test_switch_prefers_an_equal_key(chat, prompt, taken):
    route = step("route", "switch", branches={"yes": "a", "o": "c", "no": "b", "_default": "d"})
    ends = [say(name, name, next="end") for name in "abcd"]
    assert chat.run(route, *ends, step("end", "transform"), prompt=prompt).output == taken


def test_a_guard_can_jump(chat):
    guard = step("g", "guard", check="json_valid", on_fail="branch", branch_target="mend")
    run = chat.run(guard, say("skipped", "no"), say("mend", "mended"))
    assert (run.output, run.steps) == ("mended", ["g", "mend"])


def test_emit_annotates_its_step(chat):
    run = chat.run(step("s", "publish", event_type="ready"))
    assert run.output == "hello"
    assert run.of_kind("aevatar.step.completed")[0]["annotations"] == {
        "emit.event_type": "ready",
        "emit.payload": "hello",
    }


def test_a_cache_runs_its_step_once_a_key(chat):
    cache = step("c", "cache", child_step_type="transform", child_param_op="uppercase", cache_key="k")
    run = chat.run(step("w", "while", max_iterations=3, children=[cache]))
    assert (run.output, run.steps.count("c_cached")) == ("HELLO", 1)


def test_a_called_workflow_has_its_own_variables(chat):
    child = workflow(say("first", "[${x}${team}]", target="x"), name="Child")
    steps = [
        say("first", "1", target="x"),
        step("call", "sub_workflow", workflow="child"),
        say("last", "${input}${x}${team}"),
    ]
    assert chat.run(*steps, others=[child], metadata={"team": "A"}).output == "[]1A"


def test_retries_come_before_the_error_policy(chat):
    policies = {"on_error": {"strategy": "skip", "default_output": "plan b"}}
    run = chat.run(
        step("g", "guard", check="json_valid", retry={"max_attempts": 3, "delay_ms": 120}, policies=policies)
    )
    assert (run.output, run.steps) == ("plan b", ["g"] * 3)
    starts = [frame["timestamp"] for frame in run.of_kind("STEP_STARTED")]
    assert starts[2] - starts[0] >= 239


def test_a_fallback_gets_the_error(chat):
    policies = {"on_error": {"strategy": "fallback", "fallback_step": "rescue"}}
    run = chat.run(say("a", "${div(1, 0)}", policies=policies), say("b", "no"), step("rescue", "transform"))
    assert run.output == "div: division by zero"


def test_a_timeout_passes_by_both_policies(chat):
    policies = {"timeout_ms": 150, "on_error": {"strategy": "skip"}}
    run = chat.run(step("s", "delay", duration_ms=60_000, retry={"max_attempts": 3}, policies=policies))
    assert (run.error, run.steps) == ("TIMEOUT after 150ms", ["s"])


@pytest.mark.parametrize(
    ("only_step", "limit"),
    [
        (step("s", "workflow_call", workflow="test"), "Call depth limit"),
        (step("s", "assign", value="${concat(input, input)}", next="s"), "Text limit"),
        (step("s", "guard", check="regex", pattern="^(a|aa|a?)+$"), "Regex time limit"),
        (step("s", "guard", check="regex", pattern="((a{999}){999}){999}"), "Regex size limit"),
        (step("s", "parallel", parallel_count=10**9), "Step limit"),
        (
            step("s", "parallel", count=20, sub_step_type="workflow_call", sub_param_workflow="test"),
            "Concurrency limit",
        ),
    ],
)
def test_limits_end_the_run_whatever_the_policy(chat, only_step, limit):
    run = chat.run({**only_step, "on_error": {"strategy": "skip"}}, prompt="a" * 60 + "!")
    assert limit in run.error
    assert run.frames[-1]["code"] == "LIMIT_EXCEEDED"


def test_an_endless_loop_stops_at_the_step_limit(chat):
    run = chat.run(step("s", "transform", next="s"))
    run_id = run.id
    run.response.close()
    assert "100,000 steps" in wait_for(lambda: chat.person.get(f"/api/actors/{run_id}").json()["lastError"], 90)


@pytest.mark.parametrize(("prompt", "output"), [("yes", "010"), ("no", "1.10"), ("on", "1.10")])
def test_keys_and_values_that_yaml_would_convert_stay_as_written(chat, prompt, output):
    text = """
name: plain
steps:
  - {id: choose, type: switch, branches: {yes: zeros, no: point, on: point, _default: end}}
  - {id: point, type: assign, parameters: {value: 1.10}, next: end}
  - {id: zeros, type: assign, parameters: {value: 010}}
  - {id: end, type: checkpoint}
"""
    assert chat.post(prompt=prompt, workflowYamls=[text]).output == output
