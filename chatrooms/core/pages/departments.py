"""A company's departments."""

from uuid import UUID

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.accounts import departments, people
from chatrooms.core.errors import Refusal
from chatrooms.core.models import Department, Role
from chatrooms.core.pages.forms import NameForm
from chatrooms.core.storage.database import locked
from chatrooms.core.web.pages import cleaned, go_to, page, user_of
from chatrooms.core.web.pages.editing import form_parts, merged
from chatrooms.core.web.pages.paging import numbered_page


@page()
def department_list(request: HttpRequest) -> HttpResponse:
    found = Department.objects.filter(company=user_of(request).company_id).annotate(size=Count("users"))
    return render(request, "core/departments.html", {"departments": numbered_page(request, found.order_by("name"))})


@page("GET", "POST")
def new_department(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "core/new_department.html", {"form": NameForm()})
    user = user_of(request)
    people.create_department(user, user.company_id, **cleaned(NameForm(request.POST)))
    return go_to(request, reverse("pages:departments"), _("Saved."))


@page("GET", "POST")
def rename_department(request: HttpRequest, department_id: UUID) -> HttpResponse:
    user = user_of(request)
    department = departments.managed_department(user, department_id)
    if request.method == "GET":
        state = {"name": department.name}
        context = {"state": state, "form": NameForm(initial=state), "readers": departments.names_of_readers(department)}
        return render(request, "core/rename_department.html", context)
    form = NameForm(request.POST)
    with locked(Department, department_id):
        current = {"name": departments.managed_department(user, department_id).name}
        departments.rename_department(
            user, department_id, **merged(request, cleaned(form), current, form_parts(form, current))
        )
    return go_to(request, reverse("pages:departments"), _("Saved."))


@page("GET", "POST")
def delete_department(request: HttpRequest, department_id: UUID) -> HttpResponse:
    user = user_of(request)
    department = departments.managed_department(user, department_id)
    if request.method == "POST":
        departments.delete_department(user, department_id)
        return go_to(request, reverse("pages:departments"), _("The department was deleted."))
    context = {
        "department": department,
        "people": department.users.count(),
        "rooms": department.chatrooms.filter(deleted_at=None).count(),
        "has_managers": department.users.filter(role=Role.DEPARTMENT_MANAGER, is_active=True).exists(),
    }
    try:
        departments.check_deleting(department)
    except Refusal as refusal:
        context["obstacle"] = refusal.message
    return render(request, "core/delete_department.html", context)
