"""The first-run step that connects a model."""

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.pages.setup import Step, require_operator
from chatrooms.core.web.pages import cleaned, go_to, page
from composer.llm import catalog
from composer.llm.calls.trial import try_model
from composer.llm.models import Provider


class ModelForm(forms.Form):
    provider = forms.ChoiceField(
        label=gettext_lazy("Provider"),
        choices=[
            (Provider.OPENAI, gettext_lazy("OpenAI, or a compatible server")),
            (Provider.ANTHROPIC, "Anthropic"),
            (Provider.GOOGLE, "Google"),
        ],
    )
    model = forms.CharField(
        label=gettext_lazy("Model name"),
        max_length=180,
        help_text=gettext_lazy("As the provider spells it. The model must be able to call tools."),
    )
    api_key = forms.CharField(
        label=gettext_lazy("API key"),
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text=gettext_lazy("Stored encrypted, and never shown again."),
    )
    base_url = forms.CharField(
        label=gettext_lazy("Server address"),
        required=False,
        empty_value=None,
        max_length=2000,
        help_text=gettext_lazy("Only for a server of your own, such as Ollama at http://localhost:11434/v1"),
    )


def connected_model() -> str:
    """The composer's model, or nothing when it has none that can be used."""
    try:
        return catalog.pinned_model(catalog.COMPOSER_JOB).name
    except Refusal:
        return ""


STEP = Step(
    title=gettext_lazy("Connect a model"),
    advice=gettext_lazy("The assistant needs one. Tables, dashboards and saved commands work without it."),
    order=10,
    url_name="composer:connect-model",
    action=gettext_lazy("Connect"),
    later_action=gettext_lazy("Change"),
    outcome=connected_model,
)


@page("GET", "POST")
def connect_model(request: HttpRequest) -> HttpResponse:
    require_operator(request)
    if request.method == "GET":
        return render(request, "composer/connect_model.html", {"form": ModelForm()})
    values = cleaned(ModelForm(request.POST))
    name = f"{values['provider']}:{values['model']}"
    # Settings that fail the test never replace ones that work.
    trial = try_model(catalog.proposed_model(name, **values))
    if not trial.ok:
        raise INVALID_REQUEST(_("The test failed, so nothing was saved: %(cause)s") % {"cause": trial.message})
    with transaction.atomic():
        catalog.save_model(name, **values)
        for job in catalog.JOBS:
            catalog.pin_model(job, name)
    return go_to(request, reverse("pages:setup"), _("%(name)s passed the test and is connected.") % {"name": name})
