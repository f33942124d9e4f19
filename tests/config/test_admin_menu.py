import re

from django.utils.html import strip_tags
from playwright.sync_api import expect

from composer.models import Outcome, Thread, Turn
from config.operations.admin_menu import navigation


def test_every_entry_is_on_the_first_page_and_opens(cast, signed_in):
    client = signed_in(cast.root)
    first_page = client.get("/admin/").text

    for entry in (entry for group in navigation(None) for entry in group["items"]):
        assert first_page.count(f'href="{entry["link"]}"') >= 2
        assert client.get(entry["link"]).status_code == 200, entry["title"]


def test_the_admin_uses_the_glossarys_words(cast, signed_in):
    cast.owner.api_key(chatroom_id=cast.room.id)
    place = {"chatroom": cast.room, "user": cast.owner.user}
    Thread.objects.create(id=cast.room.id.hex, sealed_checkpoint="", size_bytes=0, message_count=0, **place)
    turn = Turn.objects.create(thread_id=cast.room.id.hex, outcome=Outcome.FAILED, **place)
    lists = [entry["link"] for group in navigation(None) for entry in group["items"]]
    forms = [f"composer/turn/{turn.id}/change", f"core/chatroom/{cast.room.id}/change", "llm/quota/add"]
    client = signed_in(cast.root)
    try:
        for address in ["/admin/", *lists, *(f"/admin/{form}/" for form in forms)]:
            words = strip_tags(client.get(address).text)
            assert re.findall(r"Chatroom|[Tt]hread\b|[Cc]heckpoint|[Ww]orkflow chat| composer\b", words) == [], address
    finally:
        Thread.objects.filter(**place).delete()


def test_the_admin_is_all_english_for_a_chinese_reader(cast, signed_in):
    client, chinese = signed_in(cast.root), {"Accept-Language": "zh-TW"}

    for address in ("/admin/", "/admin/llm/catalogmodel/add/", "/admin/password_change/"):
        assert re.findall("[\u4e00-\u9fff]+", client.get(address, headers=chinese).text) == [], address
    assert "收件匣" in client.get("/inbox", headers=chinese).text


def test_the_queue_pages_have_titles_and_no_script_error(cast, visit):
    page = visit(cast.root, "/admin/django_rq/dashboard/queues/0/finished/")

    expect(page.get_by_role("heading", level=1)).to_have_text("Finished jobs")
    assert page.evaluate("typeof django.jQuery.fn.actions") == "function"
