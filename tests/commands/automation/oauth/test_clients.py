"""Clients that register, and clients whose id is the address of a document."""

import ssl
import uuid
from urllib.parse import urlsplit

import pytest
from django.test import Client as Browser
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.jobs.http import addresses
from commands.automation.oauth import clients
from commands.automation.oauth.addresses import is_same_redirect
from tests.support.loopback import Receiver
from tests.support.nginx import self_signed
from tests.support.oauth import CALLBACK, HOST, App, query_of, register
from tests.support.tables import ok

UNSAFE = [
    "javascript:alert(1)",
    "http://app.example/back",
    "http://localhost.app.example/",
    "https://app.example/#part",
    "https://app.example@other.example/",
    "https://other.example\\.app.example/",
    "https://app.example/\n",
    "https://аpp.example/",
    "/back",
    "javascript://app.example/%0Aalert(1)",
    "data:/text/html,x",
    "file:///back",
    "x-safari-https://app.example/",
    "app.example:8000/back",
    "com.example.app:/back#part",
]


def test_only_https_loopback_and_app_addresses_are_registered():
    for address in UNSAFE:
        assert ok(register(redirect_uris=[address]), 400)["error"] == "invalid_redirect_uri"
    safe = ["https://app.example/back?to=a%20b", "http://[::1]:5000", CALLBACK]
    assert ok(register(redirect_uris=UNSAFE + safe, logo_uri="ignored"), 201)["redirect_uris"] == safe
    assert ok(register(token_endpoint_auth_method="private_key_jwt"), 400)["error"] == "invalid_client_metadata"


@pytest.mark.parametrize(
    ("back", "shown"), [("com.example.app:/back", "com.example.app://"), ("cursor://bank.example/back", "cursor://")]
)
def test_an_app_is_answered_at_its_own_scheme_and_the_page_names_that(cast, back, shown):
    app = App(cast.room, redirect_uris=[back])
    assert f"on this computer, at <strong>{shown}<" in app.ask(cast.member, redirect_uri=back).text
    assert app.ask(cast.member, redirect_uri=f"{back}/other").status_code == 400
    answer = app.decide(cast.member, redirect_uri=back)["HX-Redirect"]
    assert answer.startswith(f"{back}?code=")
    ok(app.trade(query_of(answer)["code"], redirect_uri=back))


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*":@/\\.?#%\n8", "a.example", "/callback", "127.0.0.1"]), max_size=5))
def test_only_the_port_of_a_loopback_address_may_differ(parts):
    asked = "http://127.0.0.1" + "".join(parts)
    if is_same_redirect(CALLBACK, asked):
        split = urlsplit(asked)
        assert (split.hostname, split.username, split.path, split.query) == ("127.0.0.1", None, "/callback", "")
    assert is_same_redirect(CALLBACK, "http://127.0.0.1:8/callback")
    assert not is_same_redirect("https://a.example/", "https://a.example:8/")


def test_a_name_stays_text_and_an_address_keeps_its_query(cast):
    back = "https://app.example/back?to=a%20b&flag"
    app = App(cast.room, client_name="<b>\u202eBank\n" + "x" * 500, redirect_uris=[back])
    assert f"&lt;b&gt;Bank {'x' * 72}<" in app.ask(cast.member, redirect_uri=None).text
    answer = query_of(app.decide(cast.member, redirect_uri=None)["HX-Redirect"])
    assert answer["to"] == "a b"
    ok(app.trade(answer["code"], redirect_uri=back))


def test_one_address_can_register_only_so_many(monkeypatch):
    monkeypatch.setattr(clients, "REGISTRATIONS_AN_HOUR", 2)
    browser, body = Browser(REMOTE_ADDR=uuid.uuid4().hex, SERVER_NAME="localhost"), {"redirect_uris": [CALLBACK]}
    assert [browser.post("/oauth/register", body, "application/json").status_code for _ in "abc"] == [201, 201, 429]


class Publisher(Receiver):
    """Serves documents over TLS, and counts connections."""

    def __init__(self, certificate, key):
        super().__init__()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url, self.connections = self.url.replace("http:", "https:"), 0

    def get_request(self):
        self.connections += 1
        return super().get_request()

    def publish(self, room, status=200, headers=None, **instead):
        address = f"{self.url}/{uuid.uuid4()}.json"
        document = {"client_id": address, "client_name": "Published", "redirect_uris": [CALLBACK], **instead}
        self.answers.append((status, document, headers))
        return App(room, client_id=address)


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Publisher(certificate, key) as server:
        yield server


@pytest.fixture
def public_publisher(publisher, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    return publisher


def test_a_document_is_never_fetched_from_a_private_address_even_one_that_callbacks_may_use(cast, publisher, settings):
    settings.COMPOSER_ALLOWED_CALLBACK_HOSTS = ["127.0.0.1"]
    page = publisher.publish(cast.room).ask(cast.member)
    assert (page.status_code, "private address" in page.text, publisher.connections) == (400, True, 0)


def test_a_document_is_fetched_once_and_only_for_someone_who_is_signed_in(cast, public_publisher):
    app = public_publisher.publish(cast.room)
    assert Browser().get(app.address(), headers=HOST).status_code == 302
    assert ok(app.trade("a code"), 400)["error"] == "invalid_client"
    assert public_publisher.connections == 0
    page = app.ask(cast.member).text
    assert "Published" in page and f"comes from <strong>{urlsplit(app.id).netloc}<" in page
    assert app.ask(cast.member, redirect_uri=f"{CALLBACK}/other").status_code == 400
    assert ok(app.refresh(app.connect(cast.member)))["scope"] == "run read"
    assert public_publisher.connections == 1


def test_a_document_that_does_not_fit_is_refused_with_the_cause(cast, public_publisher):
    faults = {
        "not its own address": {"client_id": f"{public_publisher.url}/other.json"},
        "status 302": {"status": 302, "headers": {"Location": "/moved.json"}},
        "larger than": {"padding": "x" * clients.LARGEST_DOCUMENT_BYTES},
        "must be none": {"token_endpoint_auth_method": "client_secret_basic"},
        "https or loopback": {"redirect_uris": UNSAFE},
    }
    for cause, fault in faults.items():
        page = public_publisher.publish(cast.room, **fault).ask(cast.member)
        assert (page.status_code, cause in page.text) == (400, True), cause
    assert public_publisher.connections == len(faults)
