import asyncio
import json

from channels.testing import HttpCommunicator
from django.test import Client

from chatrooms.core import fairness
from config.serving.http import HttpApplication

BROWSER = {"Accept": "text/html", "Accept-Language": "zh-TW"}


def test_djangos_own_refusals_get_the_products_page_in_the_chosen_theme(cast, signed_in):
    client = signed_in(cast.root)
    client.cookies["theme"] = "dark"
    malformed = {"action": "revoke", "index": 0, "_selected_action": "x"}

    answers = [
        client.post("/admin/core/apikey/", malformed, headers=BROWSER),
        client.get("/admin/core/apikey/add/", headers=BROWSER),
    ]

    assert [each.status_code for each in answers] == [400, 403]
    assert all("Back to your rooms" in each.text and 'data-theme="dark"' in each.text for each in answers)


def test_an_expired_form_leads_back_to_its_page_and_never_to_another_site():
    def sent_from(page):
        answer = Client(enforce_csrf_checks=True).post("/sign-in", headers=BROWSER | {"Referer": page})
        assert answer.status_code == 403 and "頁面已過期" in answer.text and "存取權限" not in answer.text
        return answer.text

    assert 'href="http://testserver/sign-in?next=/inbox"' in sent_from("http://testserver/sign-in?next=/inbox")
    assert "example.com" not in sent_from("https://example.com/")


def test_a_page_that_finds_the_queue_full_is_told_so_in_words(monkeypatch):
    monkeypatch.setattr(fairness, "LONGEST_WAIT_SECONDS", 0)
    headers = [(b"hx-request", b"true"), (b"accept-language", b"zh-TW")]

    async def sign_in_behind_two_others():
        async with fairness.password_checks(), fairness.password_checks():
            return await HttpCommunicator(HttpApplication(), "POST", "/sign-in", headers=headers).get_response(20)

    answer = asyncio.run(sign_in_behind_two_others())

    assert (answer["status"], json.loads(answer["body"])["message"]) == (503, "伺服器忙碌中，請稍後再試。")
