"""Decorators that make a function a page: who may see it, and how its refusals are shown."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Literal, cast
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, METHOD_NOT_ALLOWED, UNAUTHENTICATED
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.fairness import request_rate
from chatrooms.core.json import check_text
from chatrooms.core.models import User
from chatrooms.core.permissions import room_access
from chatrooms.core.web.pages.refusals import show_refusal
from chatrooms.core.web.pages.resending import once_for_form
from chatrooms.core.web.pages.responses import go_to, is_htmx, shown_path, shown_query
from chatrooms.core.web.pages.viewing import shown_access

View = Callable[..., HttpResponseBase]
Viewed = Literal["shown", "posts only read", "private", "as oneself"]
"""What a page does for a manager who views the room as a member. One that is `shown` refuses every POST."""


def user_of(request: HttpRequest) -> User:
    """Who is signed in, under `page` or `room_page`."""
    return cast(User, request.user)


def _check(request: HttpRequest, methods: tuple[str, ...]) -> None:
    if ("GET" if request.method == "HEAD" else request.method) not in (methods or ("GET",)):
        raise METHOD_NOT_ALLOWED(_("This address cannot be opened that way."))
    for fields in (request.GET, request.POST):
        for name, values in fields.lists():
            check_text("".join([name, *values]))


def _to_sign_in(request: HttpRequest) -> HttpResponseBase:
    shown = f"{shown_path(request)}?{shown_query(request)}".removesuffix("?")
    address = shown if is_htmx(request) else request.get_full_path()
    query = "" if address == "/" else "?" + urlencode({"next": address})
    sign_in = reverse("pages:sign-in") + query
    if not is_htmx(request):
        return go_to(request, sign_in)
    # A page that holds typed text stays where it is, and shows this.
    response = show_refusal(request, UNAUTHENTICATED(_("You were signed out. Sign in, and try again.")))
    response["HX-Redirect"] = sign_in
    return response


def _check_same_person(request: HttpRequest) -> None:
    """A page that one person left open must not act for the next who signs in with that browser."""
    if request.method == "POST" and request.headers.get("X-Page-User", "") not in ("", str(request.user.pk)):
        raise FORBIDDEN(_("Someone else has signed in since this page was opened. Reload it."))


def _private(request: HttpRequest) -> HttpResponseBase:
    refusal = FORBIDDEN(_("Only this person can open this page, so you cannot while viewing as them."))
    if is_htmx(request):
        raise refusal
    response = render(request, "core/private.html", {"message": refusal.message}, status=refusal.status)
    response["X-Refusal"] = refusal.code
    return response


def public_page(*methods: str, checks_password: bool = False, asks_provider: bool = False) -> Callable[[View], View]:
    """A page that needs no sign-in. With no methods it takes GET.

    `checks_password` is as on a REST view. A page that `asks_provider` waits in that sign-in provider's queue.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
            try:
                _check(request, methods)
                response = view(request, **parameters)
            except Exception as error:
                if (refusal := as_refusal(error)) is None:
                    raise
                response = show_refusal(request, refusal)
            # Going back must not show old records, a bare fragment, or anything at all after signing out.
            if not response.has_header("Cache-Control"):
                patch_cache_control(response, no_store=True)
            return response

        vars(answer).update(checks_password=checks_password, asks_provider=asks_provider)
        return answer

    return decorate


def page(*methods: str, asks_provider: bool = False) -> Callable[[View], View]:
    """A page for anyone who is signed in."""

    def decorate(view: View) -> View:
        @public_page(*methods, asks_provider=asks_provider)
        @wraps(view)
        def answer(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            _check_same_person(request)
            request_rate.count(user_of(request).id)
            respond = partial(once_for_form, request, user_of(request).id, partial(view, request, **parameters))
            if "chatroom_id" in parameters:
                return respond()
            company = user_of(request).company
            with timezone.override(company.time_zone if company else None):
                return respond()

        return answer

    return decorate


def room_page(
    *methods: str, writes_room: bool = False, runs_queries: bool = False, viewed: Viewed = "shown"
) -> Callable[[View], View]:
    """A page inside a room, called as `view(request, access, …)`. `writes_room` and `runs_queries` are as in REST."""

    def decorate(view: View) -> View:
        @page(*methods)
        @wraps(view)
        def answer(request: HttpRequest, chatroom_id: UUID, **parameters: Any) -> HttpResponseBase:
            access = room_access(user_of(request).id, chatroom_id)
            if viewed != "as oneself":
                access = shown_access(access, request.session)
            vars(request)["access"] = access
            if access.viewer_id and request.method == "POST" and viewed != "posts only read":
                access.require_writable()
            if access.viewer_id and viewed == "private":
                return _private(request)
            with timezone.override(access.time_zone):
                return view(request, access, **parameters)

        vars(answer).update(writes_room=writes_room, runs_queries=runs_queries)
        return answer

    return decorate
