"""The operator's first-run checklist. Higher layers add their own steps to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.accounts import people
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.models import Company, Role, User
from chatrooms.core.pages.forms import CompanyForm
from chatrooms.core.pages.people import account_faults_at_fields
from chatrooms.core.web.pages import cleaned, go_to, page, user_of

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

COMPANIES_NAMED = 5


@dataclass(frozen=True)
class Step:
    """`url_name` opens its dialog. `outcome()` says what has been set up, and is empty until then."""

    title: "StrOrPromise"
    advice: "StrOrPromise"
    order: int
    url_name: str
    action: "StrOrPromise"
    later_action: "StrOrPromise"
    outcome: Callable[[], str]
    optional: bool = False


_steps: dict[str, Step] = {}


def add_step(step: Step) -> None:
    _steps[step.url_name] = step


def require_operator(request: HttpRequest) -> User:
    user = user_of(request)
    if not user.is_superuser:
        raise FORBIDDEN(_("Only the operator can set up this installation."))
    return user


def _companies() -> str:
    return ", ".join(Company.objects.order_by("-created_at").values_list("name", flat=True)[:COMPANIES_NAMED])


COMPANY_STEP = Step(
    title=gettext_lazy("Create a company"),
    advice=gettext_lazy("Its first user is a manager, who adds everyone else."),
    order=20,
    url_name="pages:new-company",
    action=gettext_lazy("Create company"),
    later_action=gettext_lazy("Add another"),
    outcome=_companies,
)


@page()
def setup(request: HttpRequest) -> HttpResponse:
    require_operator(request)
    steps = [(step, step.outcome()) for step in sorted(_steps.values(), key=lambda step: step.order)]
    context = {
        "steps": steps,
        "next_step": next((step for step, outcome in steps if not (outcome or step.optional)), None),
        "manager": User.objects.filter(role=Role.COMPANY_MANAGER, is_active=True).order_by("created_at").last(),
    }
    return render(request, "core/setup.html", context)


@page("GET", "POST")
def new_company(request: HttpRequest) -> HttpResponse:
    operator = require_operator(request)
    if request.method == "GET":
        return render(request, "core/new_company.html", {"form": CompanyForm()})
    values = cleaned(CompanyForm(request.POST))
    with account_faults_at_fields(), transaction.atomic():
        company = people.create_company(values.pop("name"), values.pop("time_zone"))
        people.create_user(operator, company.id, role=Role.COMPANY_MANAGER, **values)
    return go_to(request, reverse("pages:setup"), _("The company is ready."))
