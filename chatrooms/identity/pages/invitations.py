"""Inviting someone, and the page that their link opens."""

from uuid import UUID

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.accounts import people
from chatrooms.core.auth.credentials import digest
from chatrooms.core.pages.people import account_faults_at_fields
from chatrooms.core.web.pages import cleaned, done, go_to, page, public_page, user_of
from chatrooms.identity import invitations, mails
from chatrooms.identity.links import token_in, visitor_of
from chatrooms.identity.models import Invitation
from chatrooms.identity.pages.forms import InvitationForm, JoinForm
from chatrooms.identity.sso.providers import provider_of

CHANGED = "invitations-changed"
MOST_LISTED = 200


@page()
def invitation_list(request: HttpRequest) -> HttpResponse:
    found = invitations.open_invitations(user_of(request)).select_related("user", "department", "chatroom")
    context = {"invitations": found.order_by("-created_at")[:MOST_LISTED], "total": found.count()}
    return render(request, "identity/invitations.html", context)


@page("GET", "POST")
def new_invitation(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    people.managed_company(user, user.company_id)
    if request.method == "GET":
        return render(request, "identity/new_invitation.html", {"form": InvitationForm(user)})
    return _show_link(request, *invitations.invite(user, **cleaned(InvitationForm(user, request.POST))))


@page("POST")
def new_connection_link(request: HttpRequest, user_id: UUID) -> HttpResponse:
    return _show_link(request, *invitations.invite_to_connect(user_of(request), user_id))


def _show_link(request: HttpRequest, invitation: Invitation, token: str) -> HttpResponse:
    link, is_mailed = mails.deliver_invitation(request, invitation, token)
    response = render(request, "identity/link.html", {"invitation": invitation, "link": link, "is_mailed": is_mailed})
    response["HX-Trigger"] = CHANGED
    return response


@page("POST")
def cancel_invitation(request: HttpRequest, invitation_id: UUID) -> HttpResponse:
    invitations.cancel(user_of(request), invitation_id)
    return done(_("The link no longer works."), event=CHANGED)


@public_page("GET", "POST", checks_password=True)
def join(request: HttpRequest) -> HttpResponse:
    """A GET uses nothing up, since mail scanners open links."""
    token, visitor = token_in(request), visitor_of(request)
    invitation = invitations.usable(digest(token), visitor)
    if request.method == "GET":
        context = {"invitation": invitation, "token": token, "provider": provider_of(invitation.company_id)}
        return render(request, "identity/join.html", context | {"form": JoinForm()})
    with account_faults_at_fields():
        user = invitations.accept_with_password(invitation.digest, visitor, **cleaned(JoinForm(request.POST)))
    auth.login(request, user)
    return go_to(request, reverse("pages:home"), _("Your account is ready."))
