import pytest

from tests.support.workflows import Chat, step, workflow

UPPER = workflow(step("up", "transform", op="uppercase"), name="upper")
ASK = step("ask", "human_approval")


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"prompt": " "}, 400, "PROMPT_REQUIRED"),
        ({"prompt": 5}, 400, "INVALID_REQUEST"),
        ({"workflowYamls": [UPPER, " "]}, 400, "INVALID_WORKFLOW_YAML"),
        ({"workflowYamls": [UPPER], "workflowYaml": UPPER}, 400, "INVALID_WORKFLOW_YAML"),
        ({"scopeId": "a", "metadata": {"scope_id": "b"}}, 400, "CONFLICTING_SCOPE_ID"),
        ({"inputParts": [{"type": "image", "uri": "a.png"}]}, 400, "INVALID_INPUT_PART"),
        ({"inputParts": [{"type": "image", "dataBase64": "é"}]}, 400, "INVALID_INPUT_PART"),
        ({"workflow": "nowhere"}, 404, "WORKFLOW_NOT_FOUND"),
        ({"agentId": "nobody"}, 404, "AGENT_NOT_FOUND"),
    ],
)
def test_errors_before_streaming(cast, body, status, code):
    response = cast.owner.post("/api/chat", {"prompt": "x", **body})
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json()["message"]


def test_a_bundle_wins_over_a_name(chat):
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    assert chat.post(inputParts=parts, workflow="direct", workflowYamls=[UPPER], agentId=None).output == "A\nB"


def test_a_replay_from_any_frame_gives_the_rest(chat):
    run = chat.run(step("a", "checkpoint"), step("b", "transform"))
    run.finish()
    for after in range(len(run.frames) + 2):
        assert list(chat.events(run.id, after)) == run.frames[after:]


def test_snapshot_and_timeline(chat, cast):
    run = chat.run(step("a", "transform"), step("b", "guard", check="json_valid"))
    run.finish()
    expected = {"completionStatus": 3, "lastSuccess": False, "requestedSteps": 2, "lastEventId": str(run.ids[-1])}
    assert expected.items() <= run.snapshot().items()
    entries = cast.owner.get(f"/api/actors/{run.id}/timeline", {"take": 4}).json()
    assert [(entry["stage"], entry["stepId"]) for entry in entries] == [
        *(("workflow.failed", ""), ("step.failed", "b"), ("step.request", "b"), ("step.completed", "a"))
    ]


def test_who_sees_a_run(chat, cast, server):
    private = chat.run(ASK)
    in_room = Chat(cast.member, server).run(ASK, chatroomId=str(cast.room.id))
    other_member, limited = cast.person("other", joined=True), cast.owner.api_key(chatroom_id=cast.room.id)
    for run, strangers in (private, [cast.manager, limited]), (in_room, [other_member, cast.outsider]):
        run.request()
        for stranger in strangers:
            paths = [f"/api/actors/{run.id}{tail}" for tail in ("", "/timeline", "/events")]
            assert [stranger.get(path).status_code for path in paths] == [404] * 3
            assert run.send("resume", stranger, stepId="ask").status_code == 404
            assert stranger.post("/api/chat", {"prompt": "x", "agentId": run.id}).status_code == 404
    assert in_room.send("stop", cast.owner.api_key(read_only=True)).status_code == 403
    assert in_room.send("resume", cast.manager, stepId="ask", approved=True).status_code == 200
    assert in_room.output == "hello"


def test_starting_takes_a_credential_and_the_room(cast):
    body = {"prompt": "x", "chatroomId": cast.room.id}
    callers = [cast.anonymous, cast.colleague, cast.outsider, cast.owner.api_key(read_only=True)]
    assert [caller.post("/api/chat", body).status_code for caller in callers] == [401, 403, 404, 403]


def test_the_catalog_has_built_ins_files_and_saved_workflows(cast, settings, tmp_path):
    settings.COMPOSER_WORKFLOWS_DIR = str(tmp_path)
    (tmp_path / "Loud.yaml").write_text(UPPER)
    (tmp_path / "broken.yml").write_text("name: [")
    cast.member.post(f"{cast.url}/workflows", {"yaml": UPPER})
    assert cast.owner.get("/api/workflows").json() == ["auto", "auto_review", "direct", "Loud"]
    catalog = cast.owner.get("/api/workflow-catalog", {"chatroomId": cast.room.id}).json()
    assert [(entry["source"], entry["requiresLlmProvider"]) for entry in catalog[2:]] == [
        *(("builtin", True), ("file", False), ("chatroom", False))
    ]
    assert cast.owner.get("/api/workflows/loud").json()["yaml"] == UPPER
    assert cast.owner.get("/api/workflows/broken").json()["message"].startswith("broken.yml, line ")
    assert cast.owner.get("/api/workflows/upper").status_code == 404


def test_descriptions_follow_from_the_registry(cast):
    capabilities = cast.owner.get("/api/capabilities").json()
    assert capabilities["primitives"] == cast.owner.get("/api/primitives").json()
    assert {"name": "while", "aliases": ["loop"]}.items() <= capabilities["primitives"][-3].items()
    edges = cast.owner.get("/api/workflows/auto").json()["edges"]
    assert {"from": "show_for_approval", "to": "refine_yaml", "label": "false"} in edges


def test_a_saved_workflow_runs_by_name_and_is_its_authors(chat, cast):
    url = f"{cast.url}/workflows"
    saved = cast.owner.post(url, {"yaml": f"```yaml\n{UPPER}```"}).json()
    assert chat.post(prompt="a", workflow="UPPER", chatroomId=str(cast.room.id)).output == "A"
    assert cast.owner.post(url, {"yaml": UPPER}).status_code == 409
    assert cast.owner.post(url, {"yaml": UPPER.replace("name: upper", "name: Auto")}).status_code == 409
    assert cast.member.post(url, {"yaml": UPPER, "replace": True}).status_code == 403
    assert cast.member.delete(f"{url}/{saved['id']}").status_code == 403
    assert cast.owner.delete(f"{url}/{saved['id']}").status_code == 204
    assert cast.member.get(url).json()["items"] == []
