"""The step of Setup in which the operator chooses how long things are kept."""

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core import lifetimes
from chatrooms.core.pages.setup import Step, require_operator
from chatrooms.core.web.pages import cleaned, go_to, page


def _outcome() -> str:
    chosen = lifetimes.chosen_days()
    if lifetimes.KINDS.keys() - chosen.keys():
        return ""
    return " · ".join(
        _("%(kind)s: %(time)s") % {"kind": kind.title, "time": lifetimes.in_words(kind.days_kept(chosen))}
        for kind in lifetimes.KINDS.values()
    )


STEP = Step(
    title=gettext_lazy("Choose how long things are kept"),
    advice=gettext_lazy(
        "Until you choose, old runs, notifications, workflow runs, conversations with the assistant and deleted tables "
        "are all kept, and the database keeps growing."
    ),
    order=40,
    url_name="pages:lifetimes",
    action=gettext_lazy("Choose"),
    later_action=gettext_lazy("Change"),
    outcome=_outcome,
)


class LifetimesForm(forms.Form):
    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        chosen = lifetimes.chosen_days()
        for name, kind in lifetimes.KINDS.items():
            self.fields[name] = forms.IntegerField(
                label=kind.title,
                help_text=kind.advice,
                initial=chosen.get(name, kind.suggested_days),
                required=False,
                min_value=lifetimes.SHORTEST_DAYS,
                max_value=lifetimes.LONGEST_DAYS,
                widget=forms.NumberInput({"placeholder": _("For ever")}),
            )


@page("GET", "POST")
def choose_lifetimes(request: HttpRequest) -> HttpResponse:
    require_operator(request)
    if request.method == "GET":
        context = {"form": LifetimesForm(), "undo_days": settings.COMPOSER_UNDO_DAYS}
        return render(request, "core/lifetimes.html", context)
    lifetimes.choose(cleaned(LifetimesForm(request.POST)))
    return go_to(request, reverse("pages:setup"), _("The lifetimes are saved."))
