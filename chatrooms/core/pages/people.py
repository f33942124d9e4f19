"""A company's people."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce, Lower, NullIf
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.accounts import people
from chatrooms.core.accounts.ownership import left_by
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NAME_CONFLICT
from chatrooms.core.models import User
from chatrooms.core.pages.forms import NewPersonForm, PersonForm
from chatrooms.core.storage.database import locked
from chatrooms.core.web.merging import State
from chatrooms.core.web.pages import FieldErrors, cleaned, go_to, page, user_of
from chatrooms.core.web.pages.editing import form_parts, merged
from chatrooms.core.web.pages.paging import numbered_page
from chatrooms.core.web.pages.pickers import ASKED_CHOICES, offer, repeated


def by_name(users: QuerySet[User], search: str = "") -> QuerySet[User]:
    matching = users.filter(Q(display_name__folded__contains=search) | Q(username__folded__contains=search))
    return matching.order_by(Lower(Coalesce(NullIf("display_name", Value("")), "username")), "id")


def people_choices(request: HttpRequest, users: QuerySet[User]) -> HttpResponse:
    """The people to offer in a picker."""
    found = by_name(users.filter(is_active=True), request.GET.get("q", ""))[:ASKED_CHOICES]
    twins = zip(found, repeated([user.name for user in found]), strict=True)
    return offer([{"id": user.id, "label": user.name, "detail": user.username * is_twin} for user, is_twin in twins])


@contextmanager
def account_faults_at_fields() -> Iterator[None]:
    """Point a weak password and a taken username at their fields."""
    try:
        yield
    except ValidationError as error:
        if hasattr(error, "error_dict"):
            raise
        raise FieldErrors({"password": " ".join(error.messages)}) from None
    except Refusal as refusal:
        if refusal.kind != NAME_CONFLICT:
            raise
        raise FieldErrors({"username": refusal.message}) from None


@page()
def people_list(request: HttpRequest) -> HttpResponse:
    found = by_name(people.colleagues(user_of(request)), request.GET.get("q", "")).select_related(
        "department", "identity__provider"
    )
    return render(request, "core/people.html", {"people": numbered_page(request, found)})


@page("GET", "POST")
def new_person(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "GET":
        return render(request, "core/new_person.html", {"form": NewPersonForm(user)})
    with account_faults_at_fields():
        added = people.create_user(user, user.company_id, **cleaned(NewPersonForm(user, request.POST)))
    message = _("%(name)s can sign in now. Add them to a room from its members page.") % {"name": added.name}
    return go_to(request, reverse("pages:people"), message)


@page("GET", "POST")
def edit_person(request: HttpRequest, user_id: UUID) -> HttpResponse:
    user = user_of(request)
    person = people.managed_user(user, user_id)
    if request.method == "POST":
        form = PersonForm(user, request.POST)
        typed = cleaned(form)
        with account_faults_at_fields(), locked(User, user_id):
            current = _state(people.managed_user(user, user_id))
            changes = typed | merged(request, typed, current, form_parts(form, current))
            saved = people.update_user(user, user_id, **changes)
        if person.is_active and not saved.is_active and left_by(saved, user):
            message = _("%(name)s is disabled. Hand on what they looked after.") % {"name": saved.name}
            return go_to(request, reverse("pages:left-behind", args=[user_id]), message)
        return go_to(request, reverse("pages:people"), _("Saved."))
    state = _state(person)
    context = {"person": person, "state": state, "form": PersonForm(user, initial=state)}
    return render(request, "core/edit_person.html", context)


def _state(person: User) -> State:
    return {name: getattr(person, name) for name in ("display_name", "email", "role", "department_id", "is_active")}
