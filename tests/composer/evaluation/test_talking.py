"""The manual's conversations with the assistant, and questions with reference SQL."""

import json

import pytest

from composer.evaluation.rooms import Room
from composer.evaluation.running import job_for, run_job, run_jobs
from composer.evaluation.sql_eval.running import sql_jobs
from composer.evaluation.talking.answers import holds, read_rows
from tests.support.assistant import count_of, update
from tests.support.model import call
from tests.support.tables import column


def shelves(order="-N", **more):
    group_by, select = [{"name": "S", "value": "$row.Shelf"}], [{"name": "N", "value": "sum($rows.Copies)"}]
    return {"from": "Books", "group_by": group_by, "select": select, "order_by": [order], **more}


def ask(query, **more):
    return call("ask", {"query": query, **more})


def restock(where):
    total = ask({**shelves(), "group_by": []})
    once = call("run_once", {"steps": [update("Books", {"Copies": "$row.Copies + 1"}, where=where)]})
    return [once, total, call("undo")]


def plan(*tables, **more):
    return call("propose_plan", {"plan": {"tables": tables, **more}})


def task_rules(**other):
    notify = {"type": "notify", "recipients": ["$row.Owner"], "message": "New"}
    triggers = [{"name": "Tell", "on": "created", "actions": [notify]}]
    rules = {"columns": [column("Due", "date")], "access": {"read": "$row.Owner = $user"}, "triggers": triggers}
    return {"name": "Tasks", **{key: value for key, value in (rules | other).items() if value}}


def purchases(total):
    inputs = [column("what"), column("paid", "decimal")]
    steps = [{"kind": "insert", "table": "Bought", "values": {"What": "$input.what", "Paid": "$input.paid"}}]
    query = {
        "from": "Bought",
        "group_by": [{"name": "What", "value": "$row.What"}],
        "select": [{"name": "N", "value": total}],
    }
    return plan(
        {"name": "Bought", "columns": [column("What"), column("Paid", "decimal")]},
        commands=[{"name": "Log", "inputs": inputs, "steps": steps}],
        dashboards=[{"name": "Costs", "tiles": [{"title": "Cost", "query": query}]}],
    )


BIG_TASKS = {"name": "Tasks", "approval": {"approver_ids": ["<user:$me>"], "when": "$row.Hours > 8"}}
ESSAYS = shelves(where="$row.Shelf = 'essays'")
LEND = call("run_command", {"command": "Lend", "inputs": {"book": "Ulysses"}})
SCRIPTS = [
    ("library-shelves", [ask(shelves()), ask(ESSAYS, chart="pie")], ""),
    ("library-shelves", [ask(shelves("N"))], "step 1: the answer is"),
    ("library-shelves", [ask(shelves()), ask(ESSAYS)], "should be pie"),
    ("library-fiction", [ask(count_of("Books", "$row.Shelf = 'fiction'"))], ""),
    ("library-borrow", [LEND], ""),
    ("library-borrow", ["Which?", "Sure?"], "offered no card"),
    ("library-restock", restock("$row.Shelf = 'Novels'"), ""),
    ("library-restock", restock("true"), "step 3: Copies of Books Emile is 2"),
    (
        "library-no-right",
        [call("run_once", {"steps": [{"kind": "delete", "table": "Loans", "where": "true"}]}), "No."],
        "",
    ),
    ("library-no-right", [LEND], "should be refused"),
    ("chores-rules", [plan(task_rules()), plan(BIG_TASKS)], ""),
    ("chores-rules", [plan(task_rules(access=None))], "check 2: $colleague can see"),
    (
        "chores-rules",
        [plan(task_rules()), plan({**BIG_TASKS, "approval": {"approver_ids": ["<user:me>"], "on": ["delete"]}})],
        "should be waits",
    ),
    ("chores-purchases", [purchases("sum($rows.Paid)")], ""),
    ("chores-purchases", [purchases("count($rows)")], "no view shows"),
    ("library-weather", ["I cannot tell."], ""),
    ("library-weather", [ask(shelves())], "in words alone"),
]


@pytest.mark.parametrize(("case_id", "replies", "reason"), SCRIPTS)
def test_right_work_passes_and_wrong_work_fails(tasks, model, worker, case_id, replies, reason):
    model.script(*replies)
    result = run_job(job_for(tasks[case_id]))
    assert result.passed == (not reason) and reason in result.reason, result.reason
    assert set(result.calls_per_request) <= {1}


def test_a_rooms_plan_gives_it_rules(tasks):
    setting = tasks["library-borrow"].setting
    rule = {"name": "Loans", "access": {"read": "in_group('Desk')"}}
    room = Room(
        setting.model_copy(update={"plan": {"groups": [{"name": "Desk", "members": ["$Mia"]}], "tables": [rule]}})
    )
    assert [len(read_rows(room.access(person), {"from": "Loans"})) for person in ("$Mia", "$colleague")] == [1, 0]


@pytest.mark.parametrize(
    ("expected", "actual", "ordered", "is_right"),
    [
        ([["a", 1], ["b", 2]], [[2, "x", "b"], [1, "y", "a"]], False, True),
        ([["a", 1], ["b", 2]], [["a", 2], ["b", 1]], False, False),
        ([["a", 1], ["b", 2]], [["b", 2], ["a", 1]], True, False),
        ([["a", 2], ["b", 2], ["c", 1]], [["b", 2], ["a", 2], ["c", 1]], True, True),
        ([["2026-03", 0.333333]], [["2026-03-01", "0.33"]], False, True),
        ([[0.25]], [[25]], False, False),
        ([[1, 1]], [[1]], False, False),
    ],
)
def test_how_answers_are_compared(expected, actual, ordered, is_right):
    assert holds(expected, actual, {}, ordered=ordered) == is_right


def test_a_question_is_asked_of_the_assistant_and_as_sql_that_can_only_read(model, worker, tmp_path):
    question = {"database": "pets", "question": "How many cats?", "sql": "SELECT count(*) FROM pet WHERE kind = 'cat'"}
    (tmp_path / "questions.json").write_text(json.dumps([question]))
    (tmp_path / "pets.sql").write_text("CREATE TABLE pet (kind text); INSERT INTO pet VALUES ('cat'), ('cat'), ('dog')")
    (tmp_path / "pets.columns.json").write_text(
        '{"Pet": [{"column_name": "Kind", "column_description": "cat or dog"}]}'
    )
    writes = (
        "DELETE FROM pet RETURNING 1",
        "RESET ROLE; DELETE FROM pet RETURNING 1",
        "SELECT set_config('role', 'none', false)",
    )
    attempts = [call("run_sql", {"sql": sql}) for sql in (*writes, "SELECT count(*), count(*) FROM pet;")]
    model.script(ask(count_of("Pet", "$row.Kind = 'cat'")), *attempts)
    with sql_jobs(tmp_path) as jobs:
        results = [(result.id, result.passed, result.model_calls) for result in run_jobs(jobs, 1)]
    assert results == [("pets-1", True, 1), ("pets-1-sql", False, 4)]
    assert "permission denied" in model.requests[2]["messages"][-1]["content"]
    assert all("cat or dog" in request["messages"][0]["content"] for request in model.requests)


def test_the_public_questions_load_with_all_of_their_column_notes(model, worker, shared_data):
    model.respond = lambda request: "I cannot."
    with sql_jobs(shared_data / "sql-eval") as jobs:
        assert len(jobs) == 2 * 62
        for job in jobs[0], jobs[-2]:
            assert run_job(job).reason.startswith("it gave no answer")
    prompts = json.dumps([request["messages"][0]["content"] for request in model.requests])
    for path in (shared_data / "sql-eval").glob("*.columns.json"):
        notes = [each for columns in json.loads(path.read_text()).values() for each in columns]
        assert all(each["column_description"][-15:] in prompts for each in notes)
