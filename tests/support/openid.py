"""A real OpenID provider on loopback, and companies that sign in through it."""

import re
import uuid
from importlib.metadata import version
from operator import attrgetter

import httpx
import pytest
from django.test import Client

from chatrooms.core.auth.encryption import seal
from chatrooms.identity.models import Identity, Provider


def _fit_to_authlib(patch):
    """The provider's last release for Python 3.11 uses names that Authlib's server side has since moved."""
    from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
    from oidc_provider_mock._app import OpenIDCode as Grant

    for name in ("redirect_uri", "data"):
        patch.setattr(FlaskOAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    patch.setattr(Grant, "get_client_claims", lambda self, client: {"iss": self.get_jwt_config(None)["iss"]})
    patch.setattr(Grant, "resolve_client_private_key", lambda self, client: self.get_jwt_config(None)["key"])


@pytest.fixture(scope="session")
def issuer():
    from oidc_provider_mock import run_server_in_thread

    with pytest.MonkeyPatch.context() as patch:
        if version("oidc-provider-mock").startswith("0.3."):
            _fit_to_authlib(patch)
        with run_server_in_thread(require_client_registration=True, require_nonce=True) as server:
            yield f"http://localhost:{server.server_port}"


class OpenId:
    """One company's client at the provider. `site` is the address at which browsers reach us."""

    def __init__(self, issuer, company, site="http://localhost"):
        self.issuer, self.company, self.site = issuer, company, site
        self.short_name = f"co-{uuid.uuid4().hex[:8]}"
        self.path = f"/sso/{self.short_name}"
        self.client = self.ask("POST", "/oauth2/clients", {"redirect_uris": [f"{site}{self.path}/callback"]}).json()

    def ask(self, method, path, body):
        return httpx.request(method, self.issuer + path, json=body, trust_env=False).raise_for_status()

    def save(self):
        self.provider = Provider.objects.create(
            company=self.company,
            short_name=self.short_name,
            issuer=self.issuer,
            client_id=self.client["client_id"],
            sealed_client_secret=seal(self.client["client_secret"]),
        )
        return self

    def change(self, **fields):
        Provider.objects.filter(id=self.provider.id).update(**fields)

    def subject(self, of=None, **claims):
        """A new account at the provider, which is connected already if `of` names a person."""
        subject = uuid.uuid4().hex
        self.ask("PUT", f"/users/{subject}", claims)
        if of:
            Identity.objects.create(provider=self.provider, user=of.user, issuer=self.issuer, subject=subject)
        return subject

    def answer(self, begun, subject, **form):
        """The address that the provider sends a browser back to, once someone has signed in there."""
        assert begun.status_code == 302, begun.text
        return httpx.post(begun["Location"], data={"sub": subject, **form}, trust_env=False).headers["Location"]

    def sign_in(self, subject, browser=None, *, method="GET", query=""):
        browser = browser or new_browser()
        return browser.get(self.answer(browser.generic(method, self.path + query), subject))


def new_browser(person=None):
    browser = Client(SERVER_NAME="localhost")
    if person:
        browser.force_login(person.user)
    return browser


def who_is_in(browser):
    """The id of the user whose session this is, if it still opens pages."""
    return uuid.UUID(browser.session["_auth_user_id"]) if browser.get("/account").status_code == 200 else None


def link_in(text):
    return re.search(r"http://\S+", text)[0]


@pytest.fixture
def openid(issuer, cast):
    """The only enabled provider, whatever earlier tests left."""
    Provider.objects.filter(enabled=True).delete()
    return OpenId(issuer, cast.company).save()
