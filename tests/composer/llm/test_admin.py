import re

import pytest
from django.test import Client

from composer.llm import catalog
from composer.llm.models import JobPin, Quota
from composer.llm.quotas import COMPOSER_CATEGORY, Payer, record_usage
from tests.support.model import MODEL_NAME, passing_the_trial

MODELS = "/admin/llm/catalogmodel/"


@pytest.fixture
def operator(cast):
    client = Client()
    client.force_login(cast.root.user)
    return client


def button(page, label):
    return re.search(rf'formaction="([^"]+)"[^>]*>{label}<', page.text)[1]


def test_a_model_is_added_edited_and_pinned_without_showing_its_key(operator, spec):
    added = operator.post(f"{MODELS}add/", spec | {"enabled": "on", "_continue": "1"}, follow=True)
    edited = operator.post(added.request["PATH_INFO"], {"provider": "openai", "model": "newer", "enabled": "on"})
    assert edited.status_code == 302
    listed = operator.get(MODELS, {"q": spec["name"]})
    operator.post(button(listed, "Pin for both jobs"))
    choice = catalog.pinned_model(catalog.WORKFLOW_JOB)
    assert (choice.model, choice.api_key) == ("newer", "sk-marker")
    for secret in "sk-marker", catalog.get_model(spec["name"]).sealed_api_key:
        assert secret not in added.text + listed.text


def test_a_refusal_is_shown_on_the_form_without_the_key(operator, spec):
    page = operator.post(f"{MODELS}add/", spec | {"base_url": "localhost"})
    assert "The server address must start with http://" in page.text
    assert "sk-marker" not in page.text


def test_one_click_tests_a_model(operator, model):
    model.script(*passing_the_trial())
    path = button(operator.get(MODELS, {"q": MODEL_NAME}), "Test")
    assert operator.get(path).status_code == 405
    assert "answered and called the tool" in operator.post(path, follow=True).text


def test_one_job_can_be_pinned(operator, spec):
    entry = catalog.save_model(**spec)
    operator.post("/admin/llm/jobpin/add/", {"job": catalog.WORKFLOW_JOB, "model": entry.id})
    assert catalog.pinned_model(catalog.WORKFLOW_JOB).name == spec["name"]


@pytest.mark.parametrize(
    ("change", "words"), [({"enabled": False}, "is disabled"), ({"api_key": ""}, "has no API key")]
)
def test_a_model_that_cannot_be_used_cannot_be_pinned(operator, spec, change, words):
    entry = catalog.save_model(**spec | change)
    pin = button(operator.get(MODELS, {"q": spec["name"]}), "Pin for both jobs")
    form = {"job": catalog.WORKFLOW_JOB, "model": entry.id}
    for page in operator.post(pin, follow=True), operator.post("/admin/llm/jobpin/add/", form):
        assert (words in page.text, "now use" in page.text) == (True, False)
    assert not JobPin.objects.exists()


def test_disabling_a_pinned_model_names_the_jobs_that_stop(operator, spec):
    entry = catalog.save_model(**spec)
    catalog.pin_model(catalog.WORKFLOW_JOB, entry.name)
    page = operator.post(f"{MODELS}{entry.id}/change/", {"provider": "openai", "model": "gpt"}, follow=True)
    assert "these will not work: Workflows" in page.text


def test_a_quota_is_set_and_shown_against_its_usage(operator, cast):
    record_usage(Payer.of(cast.owner.access), COMPOSER_CATEGORY, 1200, 34)
    quota = {"user": cast.owner.id, "category": COMPOSER_CATEGORY, "monthly_tokens": 5000}
    search = {"app_label": "core", "model_name": "membership", "field_name": "user", "term": cast.owner.username}
    assert 'data-model-name="membership"' in operator.get("/admin/llm/quota/add/").text
    assert str(cast.owner.id) in operator.get("/admin/autocomplete/", search).text
    assert "Choose one" in operator.post("/admin/llm/quota/add/", quota | {"chatroom": cast.room.id}).text
    change = operator.post("/admin/llm/quota/add/", quota | {"_continue": "1"}).url
    assert "1,234" in operator.get(change).text
    operator.post(change, {"monthly_tokens": 6000})
    assert Quota.objects.get(scope_id=cast.owner.id).monthly_tokens == 6000
    assert '<meter value="1234" max="6000"' in operator.get("/admin/llm/quota/").text
    assert cast.owner.username in operator.get("/admin/llm/usage/", {"scope_id": cast.owner.id}).text


def test_the_queue_dashboard_counts_the_worker(operator, worker):
    assert operator.get("/admin/django_rq/dashboard/").context["queues"][0]["workers"] >= 1
    assert str(worker.child.pid) in operator.get("/admin/django_rq/dashboard/workers/0/").text
