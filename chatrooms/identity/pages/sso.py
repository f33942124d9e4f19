"""Signing in through a company's OpenID provider."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import digest
from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.identity import SIGN_ON_FAILED
from chatrooms.core.pages.sign_in import REMEMBERED_FOR, own_address
from chatrooms.core.web.pages import cleaned, go_to, public_page
from chatrooms.core.web.pages.refusals import WayBack, show_refusal
from chatrooms.identity import invitations
from chatrooms.identity.links import token_in, visitor_of
from chatrooms.identity.pages.forms import ShortNameForm
from chatrooms.identity.sso import accounts, client
from chatrooms.identity.sso.providers import enabled_providers, provider_named

_LAST_USED_COOKIE = "company"
# Kept in the session beside the attempt, which a provider may not name when it refuses.
_SEALED_INVITATION = "sealed_invitation"


@public_page("GET", "POST")
def choose_company(request: HttpRequest) -> HttpResponse:
    """Ask for the company when there are several. A list would tell anyone who uses this installation."""
    if request.method == "POST":
        provider = provider_named(cleaned(ShortNameForm(request.POST))["short_name"])
    elif len(found := enabled_providers()[:2]) == 1:
        provider = found[0]
    else:
        form = ShortNameForm(initial={"short_name": request.COOKIES.get(_LAST_USED_COOKIE)})
        return render(request, "identity/choose_company.html", {"form": form})
    query = {"next": own_address(request.GET.get("next"))}
    return go_to(request, reverse("identity:begin", args=[provider.short_name], query=query))


@public_page("GET", "POST", asks_provider=True)
def begin(request: HttpRequest, short_name: str) -> HttpResponse:
    """A GET signs in. Using an invitation, or connecting one's own account, takes a POST with its CSRF token."""
    provider, visitor = provider_named(short_name), visitor_of(request)
    purpose = {"next": own_address(request.GET.get("next"))}
    request.session.pop(_SEALED_INVITATION, None)
    if request.method == "POST" and "token" in request.GET:
        purpose["invitation"] = invitations.usable(digest(token_in(request)), visitor).digest
        request.session[_SEALED_INVITATION] = seal(token_in(request))
    elif request.method == "POST" and visitor:
        purpose["connect"] = str(visitor.id)
    return go_to(request, client.begin(request, provider, purpose))


@public_page(asks_provider=True)
def callback(request: HttpRequest, short_name: str) -> HttpResponse:
    try:
        return _finish(request, short_name)
    except Refusal as refusal:
        if _SEALED_INVITATION not in request.session:
            raise
        # Someone who is invited cannot sign in yet, so the sign-in page would be a dead end.
        invitation = reverse("identity:join", query={"token": unseal(request.session[_SEALED_INVITATION])})
        return show_refusal(request, refusal, WayBack(invitation, _("Back to the invitation")))


def _finish(request: HttpRequest, short_name: str) -> HttpResponse:
    provider, visitor = provider_named(short_name), visitor_of(request)
    claims, purpose = client.finish(request, provider)
    address, message = purpose["next"], ""
    if "invitation" in purpose:
        user = invitations.accept_with_provider(purpose["invitation"], visitor, provider, claims)
    elif "connect" in purpose:
        if visitor is None or str(visitor.id) != purpose["connect"]:
            raise SIGN_ON_FAILED(_("You were signed out meanwhile. Sign in, and connect your account again."))
        user = visitor
        accounts.connect(provider, claims, user)
        address, message = reverse("pages:account"), _("You can now sign in with your company account.")
    else:
        user = accounts.account_for(provider, claims)
    request.session.pop(_SEALED_INVITATION, None)
    auth.login(request, user)
    response = go_to(request, address, message)
    response.set_cookie(_LAST_USED_COOKIE, provider.short_name, max_age=REMEMBERED_FOR, samesite="Lax", httponly=True)
    return response
