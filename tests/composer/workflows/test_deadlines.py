from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from chatrooms.core.models import Notification
from composer.workflows.language.fences import fenced
from composer.workflows.models import Wait
from tests.composer.workflows.shop import ORDER
from tests.support.browser import look
from tests.support.model import call
from tests.support.workflows import step, workflow


def test_no_wait_for_a_person_has_a_deadline_of_its_own(shop, model):
    runs = [shop.run(step("ask", kind)) for kind in ("human_input", "secure_input", "human_approval")]
    model.script(call(shop.command["agent_tool_name"], ORDER), "workflow", fenced(workflow(step("s", "transform"))))
    runs.append(shop.run(step("agent", "llm_call")))
    assert [run.request()["timeoutSeconds"] for run in runs] == [0] * 4
    runs.append(shop.chat.post(prompt="Plan it"))
    assert runs[-1].request()["timeoutSeconds"] == 0
    assert [Wait.objects.get(run=run.id).expires_at for run in runs] == [None] * 5


def test_a_deadline_is_shown_on_the_card_and_in_the_inbox(shop, cast, visit):
    run = shop.run(step("ask", "human_approval", timeout=7200))
    run.request()
    deadline = Wait.objects.get(run=run.id).expires_at
    assert abs(deadline - timezone.now() - timedelta(hours=2)) < timedelta(minutes=1)
    page = visit(cast.owner, shop.page_of(run))
    shown = f"Waits until {timezone.localtime(deadline):%Y-%m-%d %H:%M}"
    expect(page.locator("form.card")).to_contain_text(shown)
    look(page, "workflows-deadline")
    page.goto("/inbox")
    expect(page.get_by_text(shown)).to_be_visible()


@pytest.mark.parametrize(
    ("limit", "ending"),
    [
        ({"timeout": 1}, "RUN_ERROR"),
        ({"timeout": 1, "on_timeout": "skip"}, "RUN_FINISHED"),
        ({"policies": {"timeout_ms": 1000}, "on_timeout": "skip"}, "RUN_ERROR"),
    ],
)
def test_the_starter_is_told_once_that_a_deadline_has_passed(shop, cast, signed_in, limit, ending):
    run = shop.run(step("ask", "human_input", **limit), prompt="Tea for Ann")
    assert run.finish()["type"] == ending
    (told,) = Notification.objects.filter(user=cast.owner.id)
    assert told.message == "The workflow run “Tea for Ann” got no answer to its step “ask” in time."
    assert f'href="{shop.page_of(run)}"' in signed_in(cast.owner).get("/inbox").text
