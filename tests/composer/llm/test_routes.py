import uuid

import pytest
from django.core.management import CommandError, call_command

from chatrooms.core.errors import Refusal
from composer.llm import catalog
from composer.llm.models import CatalogModel
from composer.llm.quotas import COMPOSER_CATEGORY, WORKFLOW_CATEGORY, Payer, check_quota, record_usage
from tests.support.model import MODEL_NAME, call, fail, passing_the_trial

MODELS = "/root/model-catalog/models"
PIN = f"/root/model-catalog/job-models/{catalog.COMPOSER_JOB}"


def refusal_of(function, *arguments):
    with pytest.raises(Refusal) as raised:
        function(*arguments)
    return raised.value


def test_a_model_is_added_and_pinned_and_its_key_is_never_shown(cast, spec):
    added = cast.root.post(MODELS, spec)
    assert (added.status_code, added.json()["has_api_key"]) == (201, True)
    assert cast.root.put(PIN, {"model": spec["name"]}).json() == {"job": catalog.COMPOSER_JOB, "model": spec["name"]}
    choice = catalog.pinned_model(catalog.COMPOSER_JOB)
    assert choice.api_key == "sk-marker"
    stored = CatalogModel.objects.filter(name=spec["name"]).values().get()
    assert "sk-marker" not in f"{added.content} {cast.root.get(MODELS).content} {stored} {choice}"


def test_an_unpinned_job_says_where_to_pin(cast, spec):
    cast.root.post(MODELS, spec)
    cast.root.put(PIN, {"model": spec["name"]})
    assert cast.root.delete(PIN).status_code == 204
    refusal = refusal_of(catalog.pinned_model, catalog.COMPOSER_JOB)
    assert refusal.status == 409
    assert (refusal.code, refusal.extra) == ("job_model_not_configured", {"job": catalog.COMPOSER_JOB, "pin_path": PIN})


@pytest.mark.parametrize(
    ("change", "code"), [({"enabled": False}, "model_disabled"), ({"api_key": ""}, "missing_api_key")]
)
def test_a_pinned_model_that_cannot_be_used_says_why(cast, spec, change, code):
    entry = cast.root.post(MODELS, spec).json()
    cast.root.put(PIN, {"model": spec["name"]})
    cast.root.put(f"{MODELS}/{entry['id']}", {"provider": "openai", "model": "gpt"} | change)
    assert cast.root.put(PIN, {"model": spec["name"]}).json()["detail"]["code"] == code
    refusal = refusal_of(catalog.pinned_model, catalog.COMPOSER_JOB)
    assert (refusal.status, refusal.code, refusal.extra) == (422, "composer_model_unavailable", {"code": code})


@pytest.mark.parametrize(
    "change",
    [
        {"provider": "other"},
        {"base_url": "localhost:8080"},
        {"base_url": "http://ann:secret@models.example"},
        {"base_url": "http://:secret@models.example"},
        {"base_url": "http://models.example:99999"},
        {"api_key": "two\nlines"},
        {"provider": "google", "api": "responses"},
        {"timeout_seconds": 0},
        {"context_tokens": 32},
    ],
)
def test_bad_settings_are_refused(cast, spec, change):
    assert cast.root.post(MODELS, spec | change).status_code == 422


def test_names_jobs_and_pins_are_checked(cast, spec):
    path = f"{MODELS}/{cast.root.post(MODELS, spec).json()['id']}"
    assert cast.root.post(MODELS, spec).status_code == 409
    assert cast.root.put(PIN, {"model": "absent"}).status_code == 404
    assert cast.root.put(f"{PIN}x", {"model": spec["name"]}).status_code == 404
    cast.root.put(PIN, {"model": spec["name"]})
    assert cast.root.delete(path).json()["detail"]["error"] == "model_pinned"
    cast.root.delete(PIN)
    assert cast.root.delete(path).status_code == 204


def test_a_stored_key_is_kept_but_never_follows_a_new_address(cast, spec):
    path = f"{MODELS}/{cast.root.post(MODELS, spec).json()['id']}"
    settings = {"provider": "openai", "model": "newer"}
    assert cast.root.put(path, settings).status_code == 200
    assert catalog.named_model(spec["name"]).api_key == "sk-marker"
    assert cast.root.put(path, settings | {"base_url": "https://models.example/v1"}).status_code == 422


def test_a_role_may_name_a_model_by_either_name(cast, spec):
    cast.root.post(MODELS, spec | {"model": f"{spec['name']}-2027"})
    assert catalog.named_model(f"{spec['name']}-2027").name == spec["name"]
    assert refusal_of(catalog.named_model, "absent").extra == {"code": "unknown_model"}


@pytest.mark.parametrize(
    ("replies", "ok", "words"),
    [
        (passing_the_trial(), True, "called the tool"),
        ([call("report_ready", {"word": "ready"})] * 2, False, "context is probably too short"),
        (["I am ready"], False, "did not call the tool"),
        ([fail(401, "Unknown key")], False, "Unknown key"),
    ],
)
def test_the_trial_reports_whether_the_model_calls_a_tool(cast, model, replies, ok, words):
    model.script(*replies)
    trial = cast.root.post(f"{MODELS}/{catalog.get_model(MODEL_NAME).id}/test").json()
    assert (trial["ok"], words in trial["message"]) == (ok, True)


def test_only_an_operator_reaches_these_routes(cast, spec):
    assert cast.manager.post(MODELS, spec).status_code == 403
    assert cast.manager.put(PIN, {"model": "x"}).status_code == 403
    assert cast.manager.get("/root/quotas").status_code == 403


@pytest.mark.parametrize("scope", ["company", "department", "chatroom", "user"])
def test_each_scope_has_its_own_quota_for_each_category(cast, scope):
    payer = Payer(cast.company.id, cast.department.id, cast.room.id, cast.owner.id)
    quota = {"scope": scope, "scope_id": payer.scopes[scope], "category": COMPOSER_CATEGORY, "monthly_tokens": 100}
    assert cast.root.put("/root/quotas", quota).status_code == 200
    record_usage(payer, WORKFLOW_CATEGORY, 500, 500)
    record_usage(payer, COMPOSER_CATEGORY, 90, 9)
    check_quota(payer, COMPOSER_CATEGORY)
    record_usage(payer, COMPOSER_CATEGORY, 0, 1)
    assert refusal_of(check_quota, payer, COMPOSER_CATEGORY).detail.startswith(f"Budget exceeded for {scope} category=")
    assert quota | {"used_tokens": 100} in cast.root.get("/root/quotas", {"limit": 1000}).json()["items"]
    cast.root.put("/root/quotas", quota | {"monthly_tokens": None})
    check_quota(payer, COMPOSER_CATEGORY)


def test_a_quota_needs_an_existing_scope(cast):
    quota = {"scope": "user", "scope_id": uuid.uuid4(), "category": COMPOSER_CATEGORY, "monthly_tokens": 1}
    assert cast.root.put("/root/quotas", quota).status_code == 404


def test_usage_is_listed_by_month(cast):
    record_usage(Payer.of(cast.owner.access), COMPOSER_CATEGORY, 7, 3)
    [total] = cast.root.get("/root/usage", {"scope_id": cast.company.id}).json()["items"]
    assert (total["requests"], total["input_tokens"], total["output_tokens"]) == (1, 7, 3)
    assert cast.root.get("/root/usage", {"scope_id": cast.company.id, "month": "2020-01-15"}).json()["items"] == []


def test_use_model_pins_both_jobs_and_remembers_the_key(spec, monkeypatch):
    argument = f"anthropic:{spec['name']}"
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(CommandError, match="Set ANTHROPIC_API_KEY"):
        call_command("use_model", argument)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-marker")
    call_command("use_model", argument)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    call_command("use_model", argument)
    pinned = {catalog.pinned_model(job) for job in catalog.JOBS}
    assert pinned == {catalog.ModelChoice(argument, "anthropic", spec["name"], None, "sk-marker")}


def test_use_model_sets_a_models_limits_and_a_later_start_keeps_them(spec):
    arguments = f"openai:{spec['name']}", "--url", "http://models.example/v1"
    call_command("use_model", *arguments, "--api", "responses", "--timeout-seconds", "700", "--context-tokens", "8192")
    call_command("use_model", *arguments)
    choice = catalog.pinned_model(catalog.COMPOSER_JOB)
    assert (choice.api, choice.reply_seconds, choice.context_tokens) == ("responses", 700, 8192)
    with pytest.raises(CommandError, match="timeout_seconds"):
        call_command("use_model", *arguments, "--timeout-seconds", "-1")
