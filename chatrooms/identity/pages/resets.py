"""The pages for a forgotten password. Django's own views would not show their errors as the other forms do."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.mail.sending import mail_is_on
from chatrooms.core.pages.people import account_faults_at_fields
from chatrooms.core.web.pages import cleaned, go_to, public_page
from chatrooms.identity import mails, resets
from chatrooms.identity.links import token_in, visitor_of
from chatrooms.identity.pages.forms import ForgottenForm, ResetForm


@public_page("GET", "POST", checks_password=True)
def ask_for_link(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not there is such an account."""
    if request.method == "GET":
        context = {"form": ForgottenForm(), "can_mail": mail_is_on(), "has_asked": "asked" in request.GET}
        return render(request, "identity/forgot_password.html", context)
    if not mail_is_on():
        raise INVALID_REQUEST(_("This server sends no mail. Your company’s manager can set a new password for you."))
    for user in resets.people_to_mail(cleaned(ForgottenForm(request.POST))["account"]):
        mails.send_reset(request, user)
    return go_to(request, reverse("identity:forgot-password", query={"asked": 1}))


@public_page("GET", "POST", checks_password=True)
def choose_password(request: HttpRequest) -> HttpResponse:
    token, visitor = token_in(request), visitor_of(request)
    user = resets.owner_of(token, visitor)
    if request.method == "GET":
        return render(request, "identity/reset_password.html", {"form": ResetForm(), "person": user})
    with account_faults_at_fields():
        user = resets.reset_password(token, visitor, cleaned(ResetForm(request.POST))["password"])
    auth.login(request, user)
    return go_to(
        request, reverse("pages:home"), _("Your password was changed, and your other devices were signed out.")
    )
