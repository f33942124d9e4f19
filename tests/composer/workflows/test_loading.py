import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from composer.workflows.catalog import built_in
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.language.loading import load_bundle, load_workflow
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.language.reference import manual, planner_reference
from composer.workflows.language.registry import BY_ANY_NAME
from composer.workflows.steps.drafting import check_draft
from tests.support.program import PROJECT
from tests.support.workflows import step, workflow

HEAD = "name: w\nsteps:\n  - id: a\n"
GOOD = workflow(step("a", "transform"))


def refusal(*texts):
    with pytest.raises(InvalidWorkflow) as raised:
        load_bundle(texts)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "is empty"),
        ("just words", 1, "must be a map"),
        ("name: w\nsteps: [\n", 3, "syntax error"),
        ("name: w\n\x01", 2, "syntax error"),
        ("name: w\nname: x", 2, "'name' appears twice"),
        ("name: w\n", 1, "at least one step"),
        ("steps:\n  - id: a", 1, "needs a 'name'"),
        (HEAD + "    nxet: a", 4, "unknown key 'nxet' in a step (did you mean 'next'?)"),
        (HEAD + "    type: trasform", 3, "unknown step type 'trasform' (did you mean 'transform'?)"),
        (HEAD + "    type: foreach\n    sub_step_type: nope", 3, "unknown step type 'nope'"),
        (HEAD + "    next: b", 3, "'next' leads to 'b'"),
        (HEAD + "    role: r", 3, "the role 'r'"),
        (HEAD + "  - id: a", 4, "duplicate step id 'a'"),
        (HEAD + "    type: switch\n    branches: {x: a}", 3, "'_default' branch"),
        (HEAD + "    type: while", 3, "'condition' or a positive"),
        (HEAD + "    type: workflow_call", 3, "parameter 'workflow'"),
        (HEAD + "    retry:\n      max_attempts: many", 5, "must be a number"),
        (HEAD + "    on_error: {strategy: fallback, fallback: z}", 3, "leads to 'z'"),
        (HEAD + "    children:\n      - {id: b, next: a}", 5, "same 'children'"),
        (HEAD + "---\nname: x", 4, "second document"),
        (HEAD + '    prompt: "\\0"', 4, "NUL"),
        (HEAD + "    parameters: &p {x: *p}", 4, "alias 'p'"),
    ],
)
def test_a_problem_names_its_file_line_and_cause(text, line, cause):
    message = refusal(GOOD, text)
    assert message.startswith(f"workflowYamls[1], line {line}: ")
    assert cause in message


def test_every_problem_is_reported_at_once():
    assert len(refusal(HEAD + "    role: r\n    next: z\n    colour: red").splitlines()) == 3


def test_limits_are_refused_by_name():
    laughs = "".join(f"      l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))
    tower = "".join(f"      l{n + 1}: &l{n + 1} [*l{n}]\n" for n in range(2000))
    parameters = HEAD + "    parameters:\n      l0: &l0 [x]\n"
    assert "alias limit" in refusal(parameters + laughs)
    assert "nesting limit" in refusal(parameters + tower)
    assert "nesting" in refusal("[" * 500_000)
    assert "size limit" in refusal(GOOD + "#" * 600_000, GOOD + "#" * 600_000)
    assert "50 workflows" in refusal(*[GOOD] * 51)
    assert "duplicate workflow name" in refusal(GOOD, GOOD.replace("test", "TEST"))


def test_scalars_stay_text():
    text = HEAD + "    parameters: {a: 010, b: 1.10, on: ~}\n    branches: {yes: a, no: a, on: a}"
    first = load_workflow(text).body.steps[0]
    assert first.parameters == {"a": "010", "b": "1.10", "on": "~"}
    assert list(first.branches) == ["yes", "no", "on"]


def test_shorthand():
    text = HEAD + "    type: HTTP_GET\n    prompt: outer\n    query: q\n    parameters: {prompt: inner}\n"
    first = load_workflow(text + "    branches:\n      - {when: x, to: a}").body.steps[0]
    assert (first.type, first.branches) == ("connector_call", {"x": "a"})
    assert first.parameters == {"method": "GET", "prompt": "inner", "query": "q"}


def test_the_last_fence_is_the_draft_and_may_hold_fences_of_its_own():
    draft = HEAD + "    prompt: |\n      ```yaml\n      x: 1\n      ```\n"
    assert yaml_in(f"```yaml\nold\n```\nBetter:\n{fenced(draft)}\nEnjoy.") == yaml_in(draft) == draft


def test_the_planners_example_is_valid():
    check_draft(load_workflow(yaml_in(planner_reference())), {})


def test_the_reference_page_is_current():
    assert (PROJECT / "docs/reference/workflow-reference.md").read_text() == manual()


PIECES = st.sampled_from([*"[]{}:,-&*!|>#'\"\n ?%", "\n  ", "\n    - ", "${", "children", "retry", "~", *BY_ANY_NAME])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), PIECES | st.text(max_size=3)), max_size=5))
def test_a_damaged_file_loads_or_is_refused_with_a_line(edits):
    source = built_in("auto").yaml
    text = "name: w\nroles: [{id: planner}, {id: assistant}]" + source[source.index("\nsteps:") :]
    for place, length, piece in edits:
        start = int(place * len(text))
        text = text[:start] + piece + text[start + length :]
    try:
        assert load_workflow(text).body.steps
    except InvalidWorkflow as invalid:
        assert all(problem.line >= 1 and problem.message for problem in invalid.problems)
