from typing import Any
from uuid import UUID

from django import forms
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminSelectWidget

from chatrooms.core.errors import Refusal
from composer.llm import catalog
from composer.llm.models import CatalogModel, Quota
from composer.llm.quotas import SCOPE_MODELS


class CatalogModelForm(forms.ModelForm):
    api_key = forms.CharField(
        label="API key",
        required=False,
        empty_value=None,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again. Leave it empty to keep the stored key.",
    )

    class Meta:
        model = CatalogModel
        fields = ("name", "provider", "model", "base_url", "api_key", "enabled")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            name = values.get("name", self.instance.name)
            try:
                catalog.check_model(name, values["provider"], values["base_url"], values["api_key"])
            except Refusal as refusal:
                raise forms.ValidationError(refusal.message) from None
        return super().clean() or values


def describe_scope(owner: Any) -> str:
    company = getattr(owner, "company", None)
    return f"{owner} ({company})" if company else str(owner)


def _scope_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    groups = []
    for scope, model in SCOPE_MODELS.items():
        owners = model._default_manager.all()
        if scope != "company":
            owners = owners.select_related("company")
        choices = [(f"{scope}:{owner.pk}", describe_scope(owner)) for owner in owners]
        groups.append((scope.title(), sorted(choices, key=lambda choice: choice[1])))
    return groups


class NewQuotaForm(forms.ModelForm):
    applies_to = forms.ChoiceField(choices=_scope_choices, widget=UnfoldAdminSelectWidget)

    class Meta:
        model = Quota
        fields = ("applies_to", "category", "monthly_tokens")

    def clean_applies_to(self) -> str:
        choice: str = self.cleaned_data["applies_to"]
        scope, scope_id = choice.split(":")
        self.instance.scope, self.instance.scope_id = scope, UUID(scope_id)
        return choice
