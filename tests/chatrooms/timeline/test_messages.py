import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html import unescape
from html.parser import HTMLParser

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.tables.attachments import purge_unused
from chatrooms.tables.models import Attachment
from chatrooms.tables.sql import execute
from chatrooms.timeline.listing import containing
from chatrooms.timeline.mentions import find_mentions
from chatrooms.timeline.models import Message
from chatrooms.timeline.templatetags.conversation import message_text
from tests.pages.chatting import ChatPage, ask
from tests.pages.shop import make_products
from tests.support.browser import session_client
from tests.support.conversation import items, notifications, on, post, say, texts, unread
from tests.support.summaries import grouped
from tests.support.tables import column, ok, refused


def test_messages_are_listed_newest_first_and_paged(cast):
    first = say(cast.owner, " Good morning ")
    reply = say(cast.member, "Morning", reply_to=first)
    newest, oldest = items(cast.owner, limit=1)
    assert (newest["id"], newest["reply_to"], newest["author"]["username"]) == (reply, first, cast.member.username)
    assert (oldest["text"], oldest["kind"], oldest["edited_at"]) == ("Good morning", "message", None)
    assert oldest["created_at"] < newest["created_at"]


@pytest.mark.parametrize("body", [{"text": " \n"}, {"text": "x" * 10_001}, {"text": "a\x00"}, {"text": 1}])
def test_a_bad_message_is_refused(cast, body):
    assert cast.owner.post(f"{cast.url}/messages", body).status_code == 422
    assert items(cast.owner) == []


def test_only_its_author_edits_or_deletes_and_notifications_follow(cast):
    other = cast.person("other", joined=True)
    url = f"{cast.url}/messages/{say(cast.member, f'The code is 1234 @{cast.owner.username}')}"
    for person in (cast.owner, cast.manager):
        refused(person.patch(url, {"text": "Mine"}), 403, "forbidden")
        refused(person.delete(url), 403, "forbidden")
    ok(cast.member.patch(url, {"text": f"Ask me @{cast.owner.username} @{other.username}"}))
    assert ok(cast.owner.get(url))["edited_at"]
    (told,) = notifications(cast.owner)
    assert "Ask me" in told["message"] and "1234" not in told["message"]
    ok(cast.member.patch(url, {"text": f"Only @{other.username}"}))
    assert (len(notifications(cast.owner)), len(notifications(other))) == (0, 1)
    ok(cast.member.delete(url), 204)
    assert texts(cast.owner) == notifications(other) == []
    refused(cast.member.patch(url, {"text": "Back"}), 404, "not_found")


def test_a_get_marks_nothing_and_a_read_mark_never_goes_back(cast):
    first, second, _third = (say(cast.owner, f"{word} @{cast.member.username.upper()}") for word in "abc")
    say(cast.member, f"Note to @{cast.member.username}")
    items(cast.member)
    session_client(cast.member).get(f"/rooms/{cast.room.id}/messages/{first}")
    assert unread(cast.member) == 3
    assert [each["read_at"] for each in notifications(cast.member)] == [None] * 3
    for seen in (second, first):
        ok(cast.member.post(f"{cast.url}/messages/read", {"ids": [seen]}), 204)
    assert unread(cast.member) == 1
    assert [bool(each["read_at"]) for each in notifications(cast.member)] == [False, True, True]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("@amy, and @Amy.Lee.", ["amy", "amy.lee"]),
        ("請@amy看一下，@小明也是", ["amy", "小明"]),
        ("bob@amy.com https://example.com/@amy @amy2 @amy.chen @", []),
        ("(@bo@shop.example)", ["bo@shop.example"]),
    ],
)
def test_mentions_are_found_in_running_text(text, named):
    assert [name for *_, name in find_mentions(text, ["amy", "amy.lee", "小明", "bo@shop.example"])] == named


def test_a_comment_is_for_those_who_may_read_its_record(sales):
    cast, rep, other = sales.cast, sales.rep, sales.other_rep
    record = on(sales.customers, sales.own)
    everyone = f"Late again @{rep.username} @{other.username} @{cast.colleague.username} @{cast.outsider.username}"
    sent = ok(post(sales.accountant, everyone, record=record), 201)
    assert sent["not_notified"] == [other.username, cast.colleague.username]
    reply = say(rep, "I will call", reply_to=sent["id"])
    assert texts(rep, **record) == texts(rep) == ["I will call", everyone]
    assert len(notifications(rep)) == 1
    assert texts(other) == texts(other, search="late") == notifications(other) == notifications(cast.colleague) == []
    assert unread(other) == 0
    missing = on(sales.customers, 99)
    assert post(other, "Hm", record=record).content == post(other, "Hm", record=missing).content
    for response in (post(other, "Hm", reply_to=reply), other.get(f"{cast.url}/messages", record)):
        refused(response, 404, "not_found")
    refused(post(cast.owner, "Hm", reply_to=reply, record=on(sales.customers, sales.other)), 422, "invalid_request")

    ok(sales.customers.patch(sales.own, {"Rep": str(other.id)}))
    assert (len(texts(rep)), len(texts(other))) == (0, 2)
    assert "Late" not in str(notifications(rep))


def test_comments_go_with_a_deleted_record_and_return_with_it(sales):
    say(sales.rep, "Urgent", record=on(sales.orders, sales.own_order))
    run_id = sales.orders.delete(sales.own_order)["X-Run-Id"]
    assert texts(sales.cast.owner) == []
    ok(sales.cast.owner.post(f"{sales.cast.url}/runs/{run_id}/undo"))
    assert texts(sales.cast.owner) == ["Urgent"]


def test_a_file_is_granted_by_its_message(sales):
    cast = sales.cast
    file = ok(sales.rep.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("a.html", b"<b>")}), 201)
    refused(post(cast.owner, file_ids=[file["id"]]), 422, "invalid_request")
    url = f"{cast.url}/messages/{say(sales.rep, file_ids=[file['id']], record=on(sales.customers, sales.own))}"
    assert ok(cast.owner.get(url))["files"] == [file]
    download = sales.accountant.get(f"{url}/files/{file['id']}")
    assert download.getvalue() == b"<b>" and download["Content-Disposition"].startswith("attachment")
    assert sales.other_rep.get(f"{url}/files/{file['id']}").status_code == 404
    assert sales.other_rep.get(f"{cast.url}/messages/{say(sales.rep, 'Hi')}/files/{file['id']}").status_code == 404
    ok(sales.rep.delete(url), 204)
    assert cast.owner.get(f"{url}/files/{file['id']}").status_code == 404


def test_a_file_leaves_the_disk_with_the_last_message_that_has_it_unless_a_record_does(cast, sheet):
    me, papers = cast.owner, sheet("Papers", column("File", "attachment"))
    ids = [ok(me.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("a", b"a")}), 201)["id"] for _ in "abc"]
    paths = [Attachment.objects.get(id=id_).path for id_ in ids]
    form = {"key": "sent twice", "file_id": ids}
    (first,) = {session_client(me).post(f"/rooms/{cast.room.id}/messages/send", form).json()["id"] for _ in range(2)}
    second = say(me, file_ids=ids[1:2])
    papers.add({"File": ids[2:]})
    Attachment.objects.filter(id__in=ids).update(created_at=timezone.now() - timedelta(days=30))
    purge_unused()
    assert all(map(default_storage.exists, paths))
    for message_id, left in ((first, [False, True, True]), (second, [False, False, True])):
        ok(me.delete(f"{cast.url}/messages/{message_id}"), 204)
        assert list(map(default_storage.exists, paths)) == left


def test_a_reply_to_a_comment_that_was_just_deleted_is_still_a_comment(sales):
    gone = say(sales.cast.owner, "Call them", record=on(sales.customers, sales.own))
    ok(sales.cast.owner.delete(f"{sales.cast.url}/messages/{gone}"), 204)
    say(sales.rep, "I did", reply_to=gone)
    refused(post(sales.other_rep, "Hm", reply_to=gone), 404, "not_found")
    assert (texts(sales.accountant), texts(sales.other_rep)) == (["I did"], [])


@pytest.mark.parametrize(("word", "is_indexed"), [("unheard", True), ("García", True), ("報價", False), ("a-b", False)])
def test_the_index_is_asked_only_for_a_word_that_it_can_find(cast, word, is_indexed):
    with transaction.atomic():
        execute("SET LOCAL enable_seqscan = off")
        assert ("messages_by_text" in containing(Message.objects.all(), word).explain()) == is_indexed


def test_a_search_takes_all_words_in_any_form(cast):
    for text in ("Call García today", "garcia left", "100% 的庫存", "today_x"):
        say(cast.owner, text)
    assert texts(cast.member, search="TODAY garcia") == ["Call García today"]
    assert texts(cast.member, search="庫存") == texts(cast.member, search="%") == ["100% 的庫存"]
    assert texts(cast.member, search="(.*") == []


def test_a_shared_answer_is_run_with_each_readers_rights(sales):
    cast = sales.cast
    share = {"title": "Our costs", "query": grouped("Orders", {}, {"Cost": "sum($rows.Cost)"})}
    costs = say(cast.owner, answer=share)
    names = say(cast.owner, answer={"query": {"from": "Customers"}})

    def shown(person, message_id):
        return session_client(person).get(f"/rooms/{cast.room.id}/messages/{message_id}/answer").text

    assert "Our costs" in shown(sales.accountant, costs)
    assert "Our costs" not in shown(sales.rep, costs) + str(items(sales.rep))
    assert "Hill Bakery" in shown(cast.owner, names)
    assert "Harbour Cafe" in shown(sales.rep, names) and "Hill Bakery" not in shown(sales.rep, names)
    assert post(sales.rep, answer=share).status_code in (403, 422)


def test_a_shared_answer_quotes_only_records_that_its_reader_sees(sales):
    cast = sales.cast
    query = {"from": "Customers", "where": "$row.Name = 'Hill Bakery' or $row.Name = 'Harbour Cafe'"}
    url = f"/rooms/{cast.room.id}/messages/{say(cast.owner, answer={'query': query})}/answer"

    assert "Hill Bakery" in items(cast.owner)[0]["answer"]["query"]["where"]
    for told in (items(sales.rep)[0]["answer"]["query"]["where"], session_client(sales.rep).get(url).text):
        assert "Harbour Cafe" in told and "Hill Bakery" not in told


def test_the_assistants_answer_is_shared_and_no_message_goes_to_its_model(cast, model, worker):
    make_products(cast)
    say(cast.member, "Between ourselves")
    chat = ChatPage(cast.owner, model)
    chat.say("How much stock?", ask())
    (address,) = re.findall(r'hx-get="([^"]*/messages/share[^"]*)"', chat.html)
    assert chat.browser.post(unescape(address), {"text": "Look"}, headers={"HX-Request": "true"}).status_code == 204
    shared = items(cast.member)[0]
    assert (shared["text"], shared["answer"]["title"]) == ("Look", "Stock in all")
    assert "How much" not in str(items(cast.member))
    chat.say("And now?", ask())
    assert "And now?" in str(model.requests) and "Between ourselves" not in str(model.requests)


def test_a_message_sent_many_times_at_once_is_posted_once(cast):
    def send(browser):
        fields = {"text": f"Once @{cast.owner.username}", "key": "1"}
        return browser.post(f"/rooms/{cast.room.id}/messages/send", fields).json()["id"]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, [session_client(cast.member) for _ in range(4)]))) == 1
    for _ in range(2):
        ok(cast.owner.post(f"{cast.url}/messages", {"text": "Keyed"}, headers={"Idempotency-Key": "1"}), 201)
    assert (len(texts(cast.owner)), len(notifications(cast.owner))) == (2, 1)


class _Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


_PIECES = ["<script>", "<img src=x onerror=a>", '"', "'", "&amp;", "&", "@amy", "https://a.example/", "javascript:a"]


@given(st.lists(st.sampled_from([*_PIECES, " onclick=a", " ", "{0}", "{{ a }}"]) | st.text(max_size=2)).map("".join))
def test_a_message_is_shown_as_the_text_that_it_is(text):
    shown = _Markup(message_text(Message(text=text, mentions={"amy": "1"}), "1"))
    assert shown.text == text
    for tag, attributes in shown.tags:
        is_link = tag == "a" and attributes.keys() == {"href", "target", "rel"} and attributes["href"][:4] == "http"
        assert is_link or (tag, attributes) == ("span", {"class": "mention me"})
