"""Asking a person whether an app may act as them, and taking that back."""

from typing import Any
from uuid import UUID

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import AccessDeniedError, InsecureTransportError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.errors.automation import INVALID_AUTHORIZATION
from chatrooms.core.permissions import accessible_rooms
from chatrooms.core.web.pages import FieldErrors, go_to, is_htmx, page, user_of
from commands.automation.oauth import clients, grants
from commands.automation.oauth.addresses import destination_of, is_on_this_computer, resource_of
from commands.automation.oauth.server import Server, given_in


@page("GET", "POST", asks_provider=True)
def consent(request: HttpRequest) -> HttpResponse:
    """The page's script leaves for the app, because `form-action 'self'` would stop a form's redirect."""
    user, server = user_of(request), Server(request)
    request.GET = given_in(request.GET)  # type: ignore[assignment]
    clients.read_document(request.GET.get("client_id", ""))
    try:
        asked: Any = server.get_consent_grant(request, end_user=user)
    except InsecureTransportError as error:
        message = _("Apps can connect only over HTTPS. Ask whoever runs this installation to set that up.")
        return _refuse(request, server, error, message)
    except OAuth2Error as error:
        message = _("The app’s request cannot be used. Remove this connection from the app, and add it again.")
        return _refuse(request, server, error, message, detail=error.get_error_description() or error.error)
    room = accessible_rooms(user).filter(id=asked.room_id).first()
    if room is None:
        denial = AccessDeniedError(redirect_uri=asked.redirect_uri, state=asked.request.payload.state)
        message = _("The app asks for a room that you cannot open. Check its address, or ask a manager to add you.")
        return _refuse(request, server, denial, message)
    scopes = asked.request.scope.split()
    if request.method != "POST":
        context = {
            "client": asked.client,
            "publisher": clients.publisher_of(asked.client.id),
            "destination": destination_of(asked.redirect_uri),
            "is_local": is_on_this_computer(asked.redirect_uri),
            "room": room,
            "scopes": scopes,
        }
        return render(request, "oauth/consent.html", context)
    is_allowed = request.POST.get("decision") == "allow"
    asked.allowed_scopes = [scope for scope in scopes if scope in request.POST.getlist("allowed")]
    if is_allowed and not asked.allowed_scopes:
        raise FieldErrors({"allowed": _("Tick at least one, or choose Deny.")})
    answer: HttpResponse = server.create_authorization_response(request, user if is_allowed else None, grant=asked)
    return go_to(request, answer["Location"]) if is_htmx(request) else answer


def _refuse(
    request: HttpRequest, server: Server, error: OAuth2Error, message: str, detail: str | None = None
) -> HttpResponse:
    """With a link back, and no redirect: anyone can register a client, and so could send people anywhere."""
    refusal = INVALID_AUTHORIZATION(message)
    if is_htmx(request):
        raise refusal
    context = {"message": message, "detail": detail}
    if error.redirect_uri:
        back = server.handle_error_response(request, error)["Location"]
        context |= {"back": back, "destination": destination_of(back)}
    response = render(request, "oauth/refused.html", context, status=refusal.status)
    response["X-Refusal"] = refusal.code
    return response


@page()
def room_addresses(request: HttpRequest) -> HttpResponse:
    rooms = accessible_rooms(user_of(request)).order_by("name")
    return render(request, "oauth/addresses.html", {"rooms": [(room, resource_of(request, room.id)) for room in rooms]})


@page("POST")
def revoke_grant(request: HttpRequest, grant_id: UUID) -> HttpResponse:
    grants.revoke_grant(user_of(request), grant_id)
    return go_to(request, reverse("pages:account"), _("The app was disconnected."))
