"""Signing in and out, and the preferences that a browser keeps."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from chatrooms.core.accounts.people import remember_language
from chatrooms.core.auth.sign_in import check_password
from chatrooms.core.models import Company, User
from chatrooms.core.pages.forms import SignInForm
from chatrooms.core.web.pages import cleaned, go_to, public_page

REMEMBERED_FOR = timedelta(days=365)


def own_address(address: str | None) -> str:
    return address if address and address.startswith("/") and url_has_allowed_host_and_scheme(address, None) else "/"


@public_page("GET", "POST", checks_password=True)
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        auth.login(request, check_password(request, **cleaned(SignInForm(request.POST))))
        return go_to(request, own_address(request.GET.get("next")))
    # A tab that was sent here goes back once its person has signed in in another. `username` asks to switch accounts.
    if request.user.is_authenticated and "next" in request.GET and "username" not in request.GET:
        return go_to(request, own_address(request.GET["next"]))
    form = SignInForm(initial={"username": request.GET.get("username")})
    form.fields["password" if form.initial["username"] else "username"].widget.attrs["autofocus"] = True
    return render(request, "core/sign_in.html", {"form": form, "first_run": not Company.objects.exists()})


def note_language(request: HttpRequest, user: User, **_signal: Any) -> None:
    if language := getattr(request, "LANGUAGE_CODE", None):
        remember_language(user, language)


@public_page("POST")
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return go_to(request, reverse("pages:sign-in"))


@public_page("POST")
def preferences(request: HttpRequest) -> HttpResponse:
    response = go_to(request, own_address(request.POST.get("next")))
    for field, cookie, choices in (
        ("language", settings.LANGUAGE_COOKIE_NAME, dict(settings.LANGUAGES)),
        ("theme", "theme", ("light", "dark", "system")),
    ):
        if (choice := request.POST.get(field, "")) in choices:
            response.set_cookie(cookie, choice, max_age=REMEMBERED_FOR, samesite="Lax")
            if field == "language" and isinstance(request.user, User):
                remember_language(request.user, choice)
    return response
