"""A person's own password, email address and API keys."""

from datetime import timedelta
from uuid import UUID

from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core.accounts import api_keys, people
from chatrooms.core.auth.credentials import issue_tokens
from chatrooms.core.auth.sign_in import check_password, has_password
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.mail.sending import mail_is_on
from chatrooms.core.pages.forms import KEY_SCOPES, ApiKeyForm, OwnEmailForm, PasswordForm
from chatrooms.core.pages.people import account_faults_at_fields
from chatrooms.core.web.pages import FieldErrors, cleaned, go_to, page, user_of


@page()
def account(request: HttpRequest) -> HttpResponse:
    keys = api_keys.api_keys_of(user_of(request)).select_related("chatroom").order_by("-created_at")
    context = {"keys": keys, "scopes": KEY_SCOPES, "now": timezone.now(), "mail_is_on": mail_is_on()}
    return render(request, "core/account.html", context | {"has_password": has_password(user_of(request))})


def _require_password(request: HttpRequest, typed: str) -> None:
    try:
        check_password(request, user_of(request).username, typed)
    except Refusal as refusal:
        wrong = refusal.status == 401
        raise FieldErrors({"current": _("That is not your password.") if wrong else refusal.message}) from None


@page("GET", "POST")
def change_email(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    saved = {"email": user.email, "wants_mail": user.wants_mail}
    form = OwnEmailForm(request.POST if request.method == "POST" else None, initial=saved)
    if not has_password(user):
        del form.fields["current"]
    if request.method == "GET":
        return render(request, "core/change_email.html", {"form": form})
    values = cleaned(form)
    # Whoever holds the address can reset the password.
    if values["email"] != user.email and "current" in values:
        if not values["current"]:
            raise FieldErrors({"current": _("Enter your password to change the address.")})
        _require_password(request, values["current"])
    people.set_own_email(user, values["email"], values["wants_mail"])
    people.remember_language(user, get_language())
    return go_to(request, reverse("pages:account"), _("Saved."))


@page("GET", "POST")
def change_password(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "core/change_password.html", {"form": PasswordForm()})
    user, values = user_of(request), cleaned(PasswordForm(request.POST))
    _require_password(request, values["current"])
    with account_faults_at_fields():
        people.set_password(user, values["password"])
    update_session_auth_hash(request, user)
    return go_to(
        request, reverse("pages:account"), _("Your password was changed, and your other devices were signed out.")
    )


@page("GET", "POST")
def new_api_key(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "GET":
        return render(request, "core/new_api_key.html", {"form": ApiKeyForm(user)})
    values = cleaned(ApiKeyForm(user, request.POST))
    days = values.pop("days")
    _key, secret = api_keys.create_api_key(
        user, **values, expires_at=timezone.now() + timedelta(days) if days else None
    )
    response = render(request, "core/api_key_secret.html", {"secret": secret})
    response["HX-Trigger"] = "keys-changed"
    return response


@page("POST")
def new_token(request: HttpRequest) -> HttpResponse:
    """A JWT for someone who has no password to trade for one. A refresh token would outlast their company account."""
    if has_password(user_of(request)):
        raise FORBIDDEN(_("Get a token with your password, from POST /public/auth/token."))
    return render(request, "core/token.html", {"secret": issue_tokens(user_of(request))["access"]})


@page("POST")
def revoke_api_key(request: HttpRequest, key_id: UUID) -> HttpResponse:
    api_keys.revoke_api_key(user_of(request), key_id)
    return go_to(request, reverse("pages:account"), _("The key was revoked."))
