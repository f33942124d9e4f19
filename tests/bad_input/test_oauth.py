"""Careless text in each field of each OAuth step, in a request that is otherwise valid."""

import re
from base64 import b64encode
from urllib.parse import quote

from chatrooms.core import json
from commands.automation.oauth import clients
from tests.bad_input.careless import RAW_JSON, TEXTS
from tests.support.browser import session_client
from tests.support.cast import Bearer
from tests.support.oauth import CALLBACK, HOST, App

# Such an id would be fetched.
assert not any(map(clients.publisher_of, TEXTS))


def test_the_consent_page(cast):
    app, browser = App(cast.room), session_client(cast.member)
    allow = {"decision": "allow", "allowed": "run"}
    statuses = {
        browser.post(app.address(**{name: text}), allow, headers=HOST).status_code
        for name in app.asks
        for text in TEXTS
    }
    assert statuses == {303, 400, 422}


def test_tokens(cast):
    app = App(cast.room)
    tokens = app.connect(cast.member)
    refreshing = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"], "scope": "", "resource": ""}
    statuses = set()
    for path, valid in (
        ("/oauth/token", app.trading(app.code(cast.member)) | {"client_secret": ""}),
        ("/oauth/token", refreshing),
        ("/oauth/revoke", {"token": "unknown", "token_type_hint": ""}),
    ):
        for text in TEXTS:
            statuses |= {app.post(path, **valid | {name: text}).status_code for name in valid}
            basic = b64encode(f"{quote(text)}:{quote(text)}".encode()).decode()
            statuses.add(app.post(path, {"Authorization": f"Basic {basic}"}, **valid).status_code)
    assert statuses == {200, 400, 401}


def test_registration(monkeypatch):
    monkeypatch.setattr(clients, "REGISTRATIONS_AN_HOUR", 10**6)
    valid = {"redirect_uris": [CALLBACK]}
    holes = [{name: "HOLE"} for name in ("redirect_uris", "client_name", "token_endpoint_auth_method")]
    bodies = [json.dumps(each) for each in ("HOLE", {"redirect_uris": ["HOLE"]}, *(valid | hole for hole in holes))]
    bodies.append(rb'"\x"')  # Python's message for it has a backslash.
    answers = [
        Bearer().post("/oauth/register", body.replace(b'"HOLE"', raw), headers=HOST)
        for body in bodies
        for raw in RAW_JSON
    ]
    assert {answer.status_code for answer in answers} - {413} == {201, 400}
    for description in {answer.json().get("error_description", "") for answer in answers}:
        assert description.isascii() and description.isprintable() and not re.search(r'["\\]', description)
