"""Aevatar's own workflow files (Apache-2.0, Chrono AI) run unchanged."""

import json

import pytest

from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow


@pytest.fixture
def folder(shared_data):
    return shared_data / "aevatar"


def test_every_file_loads_but_the_one_without_branches(folder):
    refused = {}
    for path in folder.glob("*/*.yaml"):
        try:
            load_workflow(path.read_text())
        except InvalidWorkflow as invalid:
            refused[path.name] = str(invalid)
    assert list(refused) == ["conditional.yaml"]
    assert "needs a 'true' branch" in refused["conditional.yaml"]


def test_every_case_gives_its_result(folder, chat, cast):
    started = []
    for case in json.loads((folder / "expected.json").read_text()):
        texts = [(folder / name).read_text() for name in [case["file"], *case.get("bundle", [])]]
        body = {"prompt": case["prompt"], "workflowYamls": texts}
        if case.get("error") == "INVALID_WORKFLOW_YAML":
            assert cast.owner.post("/api/chat", body).json()["code"] == case["error"]
        else:
            started.append((case, chat.post(**body)))
    for case, run in started:
        for action in case.get("actions", []):
            ((name, fields),) = action.items()
            run.until("HUMAN_INPUT_REQUEST" if name == "resume" else "aevatar.workflow.waiting_signal")
            assert run.send(name, **fields).status_code == 200
    for case, run in started:
        assert (run.error if "error" in case else run.output) == case.get("error", case["output"]), case["file"]
    assert (started[0][1].snapshot()["requestedSteps"], started[0][1].snapshot()["completedSteps"]) == (2, 2)


def test_files_that_only_need_a_model_finish(folder, chat, model):
    model.respond = lambda request: "4 PASS"
    texts = [path.read_text() for name in ("demos", "docs", "workflows") for path in (folder / name).glob("*.yaml")]
    texts = [text for text in texts if "system_prompt" in text and "connector" not in text]
    assert len(texts) > 15
    for run in [chat.post(prompt="one\n---\ntwo", workflowYamls=[text]) for text in texts]:
        assert run.output


def test_plug_ins_and_vendor_steps_say_that_they_are_not_available(folder, chat):
    for name in ("demos-role-modules/role_event_module_template.yaml", "demos/cli_call_alias.yaml"):
        assert "not available here" in chat.post(prompt="x", workflowYamls=[(folder / name).read_text()]).error
