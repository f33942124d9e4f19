import json
import os
import subprocess

import pytest

from chatrooms.core.models import Company
from composer.evaluation.cases import PACKAGED_CASES, BadCases, load_tasks
from composer.evaluation.running import check_tasks
from composer.llm.catalog import save_model
from composer.llm.models import CatalogModel, JobPin
from tests.composer.evaluation.club import move
from tests.support.composer import to_card
from tests.support.environment import DIRECTORY
from tests.support.program import PROGRAM


def installation():
    return [list(model.objects.order_by("pk").values()) for model in (Company, CatalogModel, JobPin)]


def test_a_catalog_model_is_evaluated_and_nothing_is_left_behind(model, manual_cases, tmp_path):
    # Without its `api`, a model of this name would be asked over the Responses API.
    save_model("candidate", "openai", "gpt-6-sol", model.base_url, "its-own-key", api="chat_completions")
    model.script(to_card(move()))
    report = tmp_path / "report.json"
    arguments = ["--model", "candidate", "--cases", manual_cases, "--only", "club-move-*", "--report", report]
    before, folders = installation(), set(DIRECTORY.parent.glob("composer-scratch-*"))

    finished = subprocess.run(
        [*PROGRAM, "evaluate", "--data-dir", DIRECTORY, *arguments],
        env={**os.environ, "OPENAI_API_KEY": "another-key"},
        capture_output=True,
        text=True,
    )

    assert finished.returncode == 0, finished.stderr
    assert "commands: 1 of 1 right (100%). Median to the card: calls 1" in finished.stdout
    assert json.loads(report.read_text())["results"][0]["made"] == move()
    assert model.requests[0]["model"] == "gpt-6-sol"
    assert model.received[0].headers["authorization"] == "Bearer its-own-key"
    assert installation() == before
    assert set(DIRECTORY.parent.glob("composer-scratch-*")) <= folders


def test_the_packaged_cases_have_no_slips():
    tasks = load_tasks(PACKAGED_CASES)
    check_tasks(tasks)
    assert {task.case.kind for task in tasks} == {"command", "workflow", "question", "do", "build"}


@pytest.mark.parametrize(
    ("written", "slip", "complaint"),
    [
        ("{Bo: {Points: 53}}", "{Bob: {Points: 53}}", "club-cap-award: No single record is called Bob"),
        ("{Bo: {Points: 53}}", "{Bo: {Pts: 53}}", "Members has no column Pts"),
        (", updates: {Members: {Bo: {Points: 53}}}", "", "needs a trial that expects"),
        ("edits: Award", "edits: Reward", "no command Reward"),
        ("id: club-fax", "id: club-sum", "More than one case"),
        ("type: date", "type: day", "The room cannot be built"),
        ("cases:", "cases: [", "0.yaml"),
    ],
)
def test_a_slip_in_a_case_is_named(manual_cases, tmp_path, written, slip, complaint):
    (tmp_path / "0.yaml").write_text((manual_cases / "0.yaml").read_text().replace(written, slip))
    with pytest.raises(BadCases, match=complaint):
        check_tasks(load_tasks(tmp_path))
