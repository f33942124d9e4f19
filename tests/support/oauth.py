"""A program that signs in to a room by OAuth, one step at a time."""

import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from tests.support.browser import session_client
from tests.support.cast import Bearer

# OAuth takes plain HTTP only on loopback.
HOST = {"Host": "localhost"}
ISSUER = "http://localhost"
CALLBACK = "http://127.0.0.1/callback"


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def register(**metadata):
    metadata = {"client_name": "Agent", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none", **metadata}
    return Bearer().post("/oauth/register", metadata, headers=HOST)


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


class App:
    """No request is ever sent to its redirect address. A field that is given as None is left out."""

    def __init__(self, room, client_id=None, **metadata):
        self.registered = {"client_id": client_id} if client_id else register(**metadata).json()
        self.id, self.verifier = self.registered["client_id"], secrets.token_urlsafe(40)
        self.resource = f"{ISSUER}/mcp/chatroom/{room.id}"
        self.asks = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "code_challenge": urlsafe_b64encode(sha256(self.verifier.encode()).digest()).decode().rstrip("="),
            "code_challenge_method": "S256",
            "resource": self.resource,
            "scope": "run read",
            "state": "a state",
        }

    def address(self, **instead):
        return "/oauth/authorize?" + urlencode(_given(self.asks | instead), doseq=True)

    def ask(self, person, **instead):
        return session_client(person).get(self.address(**instead), headers=HOST)

    def decide(self, person, decision="allow", allowed=("run", "read"), **instead):
        form = {"decision": decision, "allowed": allowed}
        return session_client(person).post(self.address(**instead), form, headers=HOST | {"HX-Request": "true"})

    def code(self, person, **instead):
        return query_of(self.decide(person, **instead)["HX-Redirect"])["code"]

    def post(self, path, headers=None, **fields):
        body = urlencode(_given({"client_id": self.id, **fields}), doseq=True)
        return Client().post(path, body, "application/x-www-form-urlencoded", headers=HOST | (headers or {}))

    def trading(self, code):
        fields = {"code": code, "code_verifier": self.verifier, "redirect_uri": CALLBACK, "resource": self.resource}
        return {"grant_type": "authorization_code", "client_id": self.id, **fields}

    def trade(self, code, /, **instead):
        return self.post("/oauth/token", **self.trading(code) | instead)

    def refresh(self, tokens, **instead):
        return self.post(
            "/oauth/token", **{"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]} | instead
        )

    def connect(self, person, **instead):
        return self.trade(self.code(person, **instead)).json()
