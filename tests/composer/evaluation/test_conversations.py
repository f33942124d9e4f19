"""Whole cases, through the real composer and planner."""

import pytest

from composer.evaluation.running import job_for, run_job
from tests.composer.evaluation.club import award_workflow, capped_award, check_in, command, move
from tests.support.composer import to_card
from tests.support.model import call, calls, fail

CHECK_IN = to_card(check_in({"of": "text"}, "$row.Name = $each"))
LOAD = call("load_command", {"command_id": "Award"})


@pytest.fixture
def evaluate(tasks, model, worker):
    def run(case_id, *replies):
        model.script(*replies)
        return run_job(job_for(tasks[case_id]))

    return run


def tally(total):
    table = {"name": "Counts", "columns": [{"name": "Sum", "type": "integer"}, {"name": "Term", "type": "text"}]}
    inputs = [{"name": "by", "type": "integer"}, {"name": "term", "type": "text"}]
    step = {"kind": "upsert", "table": "Counts", "key": ["Term"], "values": {"Term": "$input.term", "Sum": total}}
    draft = ("write_draft", {"command": command(inputs, [step])})
    return calls(("propose_tables", {"tables": [table]}), draft, ("save_command", {}))


def test_calls_and_tokens_are_counted_up_to_the_card(evaluate):
    result = evaluate("club-move-points", call("list_tables", usage=(100, 5)), to_card(move(), usage=(200, 50)))
    assert (result.passed, result.reason) == (True, "")
    assert (result.model_calls, result.input_tokens, result.output_tokens) == (2, 300, 55)
    assert result.transcript[1]["calls"][0]["tool"] == "list_tables"


def test_a_question_gets_the_follow_up(evaluate, model):
    assert evaluate("club-check-in", "How many points?", CHECK_IN).reason == ""
    assert model.requests[1]["messages"][-1]["content"].startswith("2 points each")


@pytest.mark.parametrize(
    ("case_id", "replies"),
    [
        ("club-cap-award", [LOAD, to_card(capped_award())]),
        ("club-fax", ["Commands cannot do that."]),
        ("blank-tally", [tally("coalesce($row.Sum, 0) + $input.by")]),
        ("club-award-workflow", ["workflow", award_workflow()]),
        ("club-sum", ["direct", "It is 144."]),
    ],
)
def test_right_work_passes(evaluate, case_id, replies):
    result = evaluate(case_id, *replies)
    assert (result.passed, result.reason) == (True, "")


@pytest.mark.parametrize(
    ("case_id", "replies", "reason"),
    [
        ("club-check-in", [CHECK_IN], "should ask first"),
        ("club-move-points", ["Which?", "Sure?"], "offered no command"),
        ("club-cap-award", [to_card(capped_award("Award 2"))], "does not replace Award"),
        ("club-fax", [to_card(move())], "should decline"),
        ("club-fax", [fail(400, "no such model")], "no such model"),
        ("blank-tally", [tally("$input.by")], "one table's rows"),
        ("club-award-workflow", ["workflow", award_workflow(points=6)], "trial 1: Points of Members Ann is 16"),
        ("club-award-workflow", ["workflow", award_workflow(on_reject="skip")], "trial 2: Points of Members Bo is 8"),
        ("club-award-workflow", ["direct", "Done."], "wrote no workflow"),
        ("club-sum", ["direct", "It is 124."], "should hold '144'"),
    ],
)
def test_wrong_work_fails(evaluate, case_id, replies, reason):
    result = evaluate(case_id, *replies)
    assert not result.passed
    assert reason in result.reason
