import re

from django.utils.html import strip_tags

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
