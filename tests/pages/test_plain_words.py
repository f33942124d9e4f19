"""No page of a filled room shows what is meant for programs."""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest
from django.urls import Resolver404, resolve

from tests.pages.filled_room import FilledRoom
from tests.pages.shop import make_products, save, sell
from tests.support.browser import session_client
from tests.support.forms import Page
from tests.support.loopback import Receiver
from tests.support.tables import ok

FOR_PROGRAMS = {
    "a UUID": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bcol_[0-9a-f]{16}",
    "an ISO time": r"\d{4}-\d\d-\d\dT\d\d:|\d\d:\d\d:\d\d\.\d+",
    "a raw array or object": r"""\{[^\s{}$]+,[^\s{}]+\}|\[\s*["'{]|\{\s*["']""",
    "an error code": r"\([a-z]+(_[a-z]+)+\)|\bpending_approval\b|\bcategory=|Required department manager",
    "a definition path": r"\b(definition|inputs|steps|actions|query)(\.[a-z_]+|\[\d+\])|\w\[\d+\]",
}
ENGLISH = {"English": r"[A-Za-z]+( [a-z]+){3}"}
# People edit or copy what these hold.
_SOURCE = ("textarea", "pre", "code", "script", "template")
_PAGES_OF_A_KIND = 12


class _Text(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.pieces, self._within = [], 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._within += tag in _SOURCE
        self.pieces += [value for name, value in attributes if name in ("hx-confirm", "title", "aria-label") and value]

    def handle_endtag(self, tag):
        self._within -= tag in _SOURCE

    def handle_data(self, data):
        if not self._within and data.strip():
            self.pieces.append(data.strip())


def shown(response):
    if "json" in response["Content-Type"]:
        refusal = response.json()
        return [refusal["message"], *refusal["fields"].values()] if "message" in refusal else []
    return _Text(response.text).pieces


def faults_in(pieces, kinds):
    return [(kind, piece) for piece in pieces for kind, pattern in kinds.items() if re.search(pattern, piece)]


def crawl(client, starts, language):
    """The text of each page that links lead to, up to a number of each kind."""
    queue, pages, counts = list(starts), {}, {}
    for address in queue:
        path = urlsplit(address).path
        try:
            view = resolve(path).route
        except Resolver404:
            continue
        if address in pages or not path.startswith(("/rooms", "/inbox")) or re.search("export|download|file$", view):
            continue
        counts[view] = counts.get(view, 0) + 1
        if counts[view] > (_PAGES_OF_A_KIND if re.search("runs|commands", view) else 3) and address not in starts:
            continue
        response = client.get(address, headers={"Accept-Language": language})
        assert response.status_code < 500, address
        if not response.streaming and "html" in response["Content-Type"]:
            pages[address] = shown(response)
            queue += [link.partition("#")[0] for link in Page(response.text, path).links]
    return pages


@pytest.fixture(scope="module")
def room(_worker):
    _worker.ensure_running()
    with Receiver() as receiver:
        yield FilledRoom(receiver)


@pytest.mark.parametrize(
    "text",
    [
        "Run 3f2b8c1e-0a4d-4c6b-9e7f-1a2b3c4d5e6f",
        "2026-03-01T09:30:00.123456+08:00",
        "#3 ({green,blue})",
        '["green", "blue"]',
        "Too few (assertion_failed)",
        "definition.steps[0].table: no such table",
        "lines[1].qty must be at least 1.",
    ],
)
def test_the_sweep_notices_each_kind(text):
    assert faults_in(_Text(f"<p>{text}</p>").pieces, FOR_PROGRAMS)


@pytest.mark.parametrize(("who", "language"), [("owner", "zh-hant"), ("member", "en")])
def test_no_page_or_answer_shows_what_is_meant_for_programs(room, who, language):
    client, kinds = session_client(getattr(room.cast, who)), FOR_PROGRAMS | (ENGLISH if language != "en" else {})
    pages = crawl(client, room.addresses, language)
    headers = {"Accept-Language": language, "HX-Request": "true"}
    for number, (address, fields) in enumerate(room.forms):
        pages[f"POST {address} {number}"] = shown(client.post(address, fields, headers=headers))

    assert len(pages) > 40
    found = {fault: address for address, pieces in pages.items() for fault in faults_in(pieces, kinds)}
    assert not found, "\n".join(f"{kind}: {piece[:200]!r} at {address}" for (kind, piece), address in found.items())


def text_of(person, address):
    return " ".join(shown(session_client(person).get(address)))


def test_ids_are_shown_by_name(room):
    sold = room.run_pages[0]
    for address in (sold, f"{room.page}/schedules", room.workflow_runs["sold"], room.workflow_runs["called"]):
        text = text_of(room.cast.owner, address)
        assert all(each in text for each in ("烏龍茶", "白米", room.cast.member.username, "綠, 藍")), address
    assert "時間 2026-03-01 09:30:15 " in text_of(room.cast.member, sold)


def test_notifications_lead_to_their_runs_and_can_be_told_apart(room):
    inbox = session_client(room.cast.member).get("/inbox")
    text, links = " ".join(shown(inbox)), Page(inbox.text, "/inbox").links

    assert set(room.run_pages[4:6]) <= set(links)
    assert all(each in text for each in ("白米, 3", "白米, 4", "有新商品 鳳梨酥"))


def test_a_member_is_told_that_a_command_changed_and_whose_runs_they_see(signed_in, cast):
    products = make_products(cast)
    page = save(cast, sell())
    command_id = page.rpartition("/")[2]
    signed_in(cast.owner).post(f"{page}/run", {"inputs.product": products.chai, "inputs.quantity": 1})
    assert "Changed by" not in text_of(cast.member, page)

    ok(cast.owner.put(f"{cast.url}/commands/{command_id}", sell(name="Sell")))

    assert f"Changed by {cast.owner.username}" in text_of(cast.member, page)
    assert "No runs that you can see" in text_of(cast.member, f"/rooms/{cast.room.id}/runs?command_id={command_id}")
