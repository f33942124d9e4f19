"""Discovery, consent, codes and tokens, as a client meets them."""

import re
import uuid
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client as Browser

from chatrooms.core.accounts.people import set_password
from chatrooms.core.models import Membership
from chatrooms.core.rooms.chatrooms import create_room
from commands.automation.oauth.grants import forget_ended
from commands.automation.oauth.models import Client, Grant, Token
from tests.support.agents import ACCEPT, call_tool, refusal_in, send, tools_of
from tests.support.browser import session_client
from tests.support.cast import Bearer
from tests.support.oauth import CALLBACK, HOST, ISSUER, App, query_of
from tests.support.openid import new_browser
from tests.support.tables import ok


@pytest.fixture
def app(cast):
    return App(cast.room)


def status_of(cast, tokens):
    return send(cast, Bearer(tokens["access_token"]), "tools/list").status_code


def error_in(response):
    assert response.status_code in (400, 401), response.content
    return response.json()["error"]


def age(cast, **time):
    Token.objects.filter(grant__chatroom=cast.room).update(created_at=F("created_at") - timedelta(**time))
    Grant.objects.filter(chatroom=cast.room).update(expires_at=F("expires_at") - timedelta(**time))


def test_discovery_gives_the_public_address_and_does_not_tell_whether_a_room_exists(settings):
    settings.COMPOSER_PUBLIC_URL, settings.ALLOWED_HOSTS = "https://rooms.example", ["rooms.example", "localhost"]
    path = f"/mcp/chatroom/{uuid.uuid4()}"
    for host, issuer in (("rooms.example", "https://rooms.example"), ("localhost:81", "http://localhost:81")):
        metadata = f"/.well-known/oauth-protected-resource{path}"
        challenge = Bearer().post(path, {}, headers={"Host": host})["WWW-Authenticate"]
        assert challenge == f'Bearer resource_metadata="{issuer}{metadata}", scope="run read"'
        resource = ok(Bearer().get(metadata, headers={"Host": host}))
        assert (resource["resource"], resource["authorization_servers"]) == (issuer + path, [issuer])
        server = ok(Bearer().get("/.well-known/oauth-authorization-server", headers={"Host": host}))
        assert (server["issuer"], server["token_endpoint"]) == (issuer, f"{issuer}/oauth/token")


def test_a_host_that_is_not_ours_is_never_repeated(server):
    with Bearer("cca_stale").http(server) as http:
        path, forged = f"/mcp/chatroom/{uuid.uuid4()}", {"Host": "forged.example"}
        assert http.post(path).headers["WWW-Authenticate"].startswith('Bearer error="invalid_token", resource_')
        assert "forged" not in http.post(path, headers=forged).headers["WWW-Authenticate"]
        assert http.get("/.well-known/oauth-authorization-server", headers=forged).status_code == 400


def test_a_token_has_only_the_ticked_scopes_and_only_at_its_rooms_mcp_address(cast, shop, app):
    command = shop.log_command()["agent_tool_name"]
    runner = app.connect(cast.owner, allowed=["run"], scope="read run offline_access")
    assert (runner["scope"], runner["expires_in"]) == ("run", 3600)
    assert tools_of(cast, Bearer(runner["access_token"])).keys() == {command}
    assert error_in(app.refresh(runner, scope="run read")) == "invalid_scope"
    reader = Bearer(app.connect(cast.owner, allowed=["run", "read", "manage"], scope="read")["access_token"])
    assert "run-query" in tools_of(cast, reader)
    assert refusal_in(call_tool(cast, reader, command, note="a"))["error"] == "forbidden"
    other = create_room(cast.owner.user, "Other")
    assert reader.post(f"/mcp/chatroom/{other.id}", {}, headers=ACCEPT).status_code == 401
    assert reader.get(f"{cast.url}/tables").status_code == 401


def test_denying_goes_back_to_the_app_with_no_code(cast, app):
    answer = query_of(app.decide(cast.member, "deny")["HX-Redirect"])
    assert (answer["error"], answer["state"], answer["iss"]) == ("access_denied", "a state", ISSUER)
    assert "allowed" in ok(app.decide(cast.member, allowed=[]), 422)["fields"]
    forged = Browser(enforce_csrf_checks=True)
    forged.force_login(cast.member.user)
    assert forged.post(app.address(), {"decision": "allow", "allowed": "run"}, headers=HOST).status_code == 403
    assert not Grant.objects.filter(chatroom=cast.room).exists()


def test_a_faulty_request_is_explained_and_never_redirected(cast):
    app = App(cast.room, token_endpoint_auth_method="client_secret_post")
    for fault, error in (
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"scope": "write manage"}, "invalid_scope"),
        ({"resource": None}, "invalid_target"),
        ({"resource": app.resource.replace("localhost", "other.example")}, "invalid_target"),
        ({"resource": [app.resource, f"{ISSUER}/mcp/chatroom/{uuid.uuid4()}"]}, "invalid_target"),
        ({"redirect_uri": f"{CALLBACK}/more"}, None),
        ({"redirect_uri": "http://127.0.0.1:80@other.example/callback"}, None),
        ({"client_id": "unknown"}, None),
    ):
        page = app.ask(cast.member, **fault)
        assert page.status_code == app.decide(cast.member, **fault).status_code == 400, fault
        assert query_of(page.context.get("back", "")).get("error") == error, fault
    assert not Grant.objects.filter(chatroom=cast.room).exists()


def test_plain_http_is_refused_except_on_loopback(cast, app):
    assert "only over HTTPS" in session_client(cast.member).get(app.address()).text
    assert error_in(app.trade(app.code(cast.member), headers={"Host": "testserver"})) == "insecure_transport"
    assert error_in(Bearer().post("/oauth/register", {"redirect_uris": [CALLBACK]})) == "insecure_transport"


def test_someone_outside_the_room_learns_nothing_and_can_allow_nothing(cast, app):
    assert "/sign-in?next=" in Browser().get(app.address(), headers=HOST)["Location"]
    for stranger in (cast.colleague, cast.outsider, cast.root):
        page = app.ask(stranger)
        assert (page.status_code, app.decide(stranger).status_code) == (400, 400)
        assert "a room that you cannot open" in page.text and cast.room.name not in page.text
    assert not Grant.objects.filter(chatroom=cast.room).exists()


def test_consent_comes_after_the_companys_own_sign_in_even_if_the_session_ended_on_the_page(cast, app, openid):
    openid.change(is_only_way_in=True)
    browser = new_browser()
    signed_out = browser.post(app.address(), headers={"HX-Request": "true", "HX-Current-URL": ISSUER + app.address()})
    company_link = re.search(r'href="(/sso[^"]*)"', browser.get(signed_out["HX-Redirect"]).text)[1]
    begun = browser.get(browser.get(company_link)["Location"])
    page = browser.get(openid.answer(begun, openid.subject(of=cast.member)), follow=True)
    assert (page.redirect_chain, page.context["room"]) == ([(app.address(), 302)], cast.room)
    allowed = browser.post(app.address(), {"decision": "allow", "allowed": "read"})
    assert allowed.status_code == 303
    assert status_of(cast, ok(app.trade(query_of(allowed["Location"])["code"]))) == 200


def test_a_code_is_for_one_client_verifier_address_and_room_and_for_one_use(cast, app):
    code = app.code(cast.member)
    for fault, error in (
        ({"client_id": App(cast.room).id}, "invalid_grant"),
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:9/callback"}, "invalid_grant"),
        ({"resource": f"{ISSUER}/mcp/chatroom/{uuid.uuid4()}"}, "invalid_target"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
    ):
        assert error_in(app.trade(code, **fault)) == error
    traded = app.trade(code)
    assert (traded["Cache-Control"], status_of(cast, traded.json())) == ("no-store", 200)
    assert error_in(app.trade(code)) == "invalid_grant"
    assert status_of(cast, traded.json()) == 401


def test_an_empty_parameter_is_one_left_out_and_none_is_given_twice_or_in_the_query(cast, app):
    fields = app.trading(app.code(cast.member, allowed=["read"], resource=[app.resource, ""], scope=" "))
    for path, body in (
        ("/oauth/token", fields | {"grant_type": ""}),
        ("/oauth/token", fields | {"code": ""}),
        ("/oauth/token", fields | {"code": ["other", fields["code"]]}),
        ("/oauth/token?grant_type=authorization_code", fields | {"grant_type": None}),
        ("/oauth/revoke", {"token": ""}),
        ("/oauth/revoke", {"token": ["one", "two"]}),
    ):
        assert error_in(app.post(path, **body)) == "invalid_request", body
    tokens = ok(app.post("/oauth/token", **fields | {"redirect_uri": "", "resource": "", "unknown": ["a", "b"]}))
    assert ok(app.refresh(tokens, scope=" ", resource=[app.resource] * 2))["scope"] == "read"


def test_a_challenge_names_an_error_only_when_a_token_was_sent(cast, app):
    def challenge(credential):
        answer = Browser().post(app.resource, headers=HOST | {"Authorization": credential})
        return answer.status_code, re.findall(r'error="(\w+)"', answer["WWW-Authenticate"])

    token = app.connect(cast.member)["access_token"]
    Membership.objects.filter(user=cast.member.user).delete()
    assert challenge("Basic YTpi") == (401, [])
    assert challenge(f"bearer {token}x") == (401, ["invalid_token"])
    assert challenge(f"Bearer {token}") == (403, ["insufficient_scope"])


def test_a_client_that_was_given_a_secret_must_send_it(cast):
    app = App(cast.room, token_endpoint_auth_method=None)
    code, secret = app.code(cast.member), app.registered["client_secret"]
    for wrong in (None, "wrong"):
        assert error_in(app.trade(code, client_secret=wrong)) == "invalid_client"
    basic = {"Authorization": "Basic " + b64encode(f"{app.id}:{secret}".encode()).decode()}
    assert error_in(app.trade(code, headers=basic, client_secret=secret)) == "invalid_request"
    ok(app.refresh(ok(app.trade(code, headers=basic)), client_secret=secret))


def test_a_refresh_token_is_replaced_and_using_it_again_ends_the_grant(cast, app):
    first, elsewhere = app.connect(cast.member), app.connect(cast.member)
    assert error_in(App(cast.room).refresh(first)) == "invalid_grant"
    second = ok(app.refresh(first, scope="read"))
    third = ok(app.refresh(second))
    assert (second["scope"], third["scope"], status_of(cast, third)) == ("read", "run read", 200)
    assert error_in(app.refresh(first)) == "invalid_grant"
    assert (status_of(cast, third), error_in(app.refresh(third))) == (401, "invalid_grant")
    assert status_of(cast, elsewhere) == 200


def test_of_simultaneous_uses_only_one_gets_tokens(cast, app):
    def status(use):
        try:
            return use().status_code
        finally:
            connection.close()

    code, tokens = app.code(cast.member), app.connect(cast.member)
    with ThreadPoolExecutor(4) as threads:
        for use in (lambda: app.trade(code), lambda: app.refresh(tokens)):
            assert sorted(threads.map(status, [use] * 4)) == [200, 400, 400, 400]


def disconnect(cast, app, tokens):
    address = f"/account/apps/{Grant.objects.get(user=cast.member.user).id}/revoke"
    assert session_client(cast.manager).post(address).status_code == 404
    assert status_of(cast, tokens) == 200
    session_client(cast.member).post(address)


def disable_and_enable(cast, app, tokens):
    for is_active in (False, True):
        ok(cast.manager.patch(f"/private/users/{cast.member.id}", {"is_active": is_active}))


ENDINGS = {
    "disconnected": (disconnect, 401),
    "revoked by the app": (lambda cast, app, tokens: ok(app.post("/oauth/revoke", token=tokens["refresh_token"])), 401),
    "new password": (lambda cast, app, tokens: set_password(cast.member.user, "quite another password"), 401),
    "disabled for a while": (disable_and_enable, 401),
    "left the room": (lambda cast, app, tokens: Membership.objects.filter(user=cast.member.user).delete(), 403),
    "idle": (lambda cast, app, tokens: age(cast, days=30), 401),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_grant_stops_at_once(cast, app, ending):
    (end, status), tokens = ENDINGS[ending], app.connect(cast.member)
    assert status_of(cast, tokens) == 200
    end(cast, app, tokens)
    assert (status_of(cast, tokens), error_in(app.refresh(tokens))) == (status, "invalid_grant")


def test_codes_and_access_tokens_expire_and_what_has_ended_is_forgotten(cast, app):
    code, tokens, unused = app.code(cast.member), app.connect(cast.member), App(cast.room)
    age(cast, minutes=5)
    assert (error_in(app.trade(code)), status_of(cast, tokens)) == ("invalid_grant", 200)
    age(cast, days=29)
    clients = Client.objects.filter(id__in=[app.id, unused.id])
    clients.update(described_at=F("described_at") - timedelta(days=29))
    forget_ended()
    assert (status_of(cast, tokens), status_of(cast, ok(app.refresh(tokens)))) == (401, 200)
    assert ([client.id for client in clients], Grant.objects.filter(chatroom=cast.room).count()) == ([app.id], 1)
