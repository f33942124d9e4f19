import re
from html.parser import HTMLParser

import pytest
from django.conf import settings
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.web.pages import render_markdown
from chatrooms.core.web.pages.markdown import TAGS

HTMX = {"HX-Request": "true"}
BROWSER = {"Accept": "text/html"}
TEMPLATES = sorted((settings.BASE_DIR / "templates").rglob("*.html"))


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_markdown_is_formatted_and_html_in_it_stays_text():
    html = render_markdown("**Stock** <script>alert(1)</script>")

    assert html.strip() == "<p><strong>Stock</strong> &lt;script&gt;alert(1)&lt;/script&gt;</p>"


PIECES = ["![a](https://example.com/a.png)", "[a](javascript:alert(1))", "<img src=x onerror=a>", "<", ">", "[", "]("]
PIECES += [")", "`", "\n", '"', "data:text/html,a", "| a |\n| :-: |\n", "<style>", "![a][r]\n\n[r]: //example.com\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_markdown_never_loads_or_runs_anything(text):
    for tag, attributes in Elements(render_markdown(text)).found:
        assert tag in TAGS - {"img", "script", "style"}
        assert set(attributes) <= {"href", "rel", "target", "start"}
        assert not attributes.get("href", "").startswith(("javascript:", "data:"))


def test_pages_forbid_inline_and_remote_code(signed_in, cast):
    policy = signed_in(cast.owner).get("/rooms")["Content-Security-Policy"]

    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_every_icon_that_a_template_names_exists():
    drawn = set(re.findall(r'<symbol id="([\w-]+)"', (settings.BASE_DIR / "static/ui/icons.svg").read_text()))
    named = {name for path in TEMPLATES for name in re.findall(r'{% icon "([\w-]+)"', path.read_text())}

    assert "plus" in named
    assert named - drawn == set()


def test_a_signed_out_request_from_an_open_page_returns_there_after_sign_in():
    response = Client().post("/rooms/new", headers={**HTMX, "HX-Current-URL": "http://testserver/people"})

    assert response["HX-Redirect"] == "/sign-in?next=%2Fpeople"


@pytest.mark.parametrize(
    ("who", "status", "text"), [("colleague", 403, "Ask one of its managers"), ("outsider", 404, "does not exist")]
)
def test_a_room_is_closed_to_those_outside_it(signed_in, cast, who, status, text):
    response = signed_in(getattr(cast, who)).get(f"/rooms/{cast.room.id}/members")

    assert response.status_code == status
    assert text in response.text
    assert cast.owner.username not in response.text


def test_a_post_without_the_csrf_token_changes_nothing(cast):
    client = Client(enforce_csrf_checks=True)
    client.force_login(cast.owner.user)

    response = client.post(f"/rooms/{cast.room.id}/rename", {"name": "Other"}, headers=HTMX)

    assert (response.status_code, response.json()["message"]) == (
        403,
        "This page has expired. Reload it and try again.",
    )
    assert cast.owner.access.room_name == "Shop"


def test_a_link_cannot_delete_a_room(signed_in, cast):
    assert signed_in(cast.owner).get(f"/rooms/{cast.room.id}/delete").status_code == 405
    assert cast.owner.access.is_member


def test_text_that_the_database_cannot_hold_is_refused(signed_in, cast):
    assert signed_in(cast.owner).get("/people", {"q": "a\0"}).status_code == 422


def test_an_unknown_address_is_a_page_for_browsers_and_json_for_programs():
    assert "Page not found" in Client().get("/nowhere", headers=BROWSER).text
    assert Client().get("/nowhere").json()["detail"]["error"] == "not_found"


def test_a_fault_shows_a_page_without_its_cause(signed_in, cast, monkeypatch):
    monkeypatch.setattr("chatrooms.core.pages.rooms.accessible_rooms", lambda user: {}["a secret"])
    client = signed_in(cast.owner)
    client.raise_request_exception = False

    response = client.get("/rooms", headers=BROWSER)

    assert response.status_code == 500
    assert "The problem has been logged." in response.text
    assert "a secret" not in response.text
