from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.utils.text import capfirst
from unfold.widgets import UnfoldAdminPasswordWidget

from chatrooms.core.errors import Refusal
from chatrooms.core.models import Chatroom, Membership
from composer.llm import catalog
from composer.llm.models import CatalogModel, JobPin, Quota
from composer.llm.quotas import SCOPE_MODELS

_NAMESAKES = "Where names repeat, add the company's name to your search."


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
        fields = ("name", "provider", "model", "base_url", "api_key", "enabled", *catalog.TUNING)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            name = values.get("name", self.instance.name)
            try:
                catalog.check_model(name, values["provider"], values["base_url"], values["api_key"], values["api"])
            except Refusal as refusal:
                raise forms.ValidationError(refusal.message) from None
        return super().clean() or values


class JobPinForm(forms.ModelForm):
    class Meta:
        model = JobPin
        fields = ("job", "model")

    def clean_model(self) -> CatalogModel:
        entry = self.cleaned_data["model"]
        try:
            catalog.usable_choice(entry)
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None
        return entry


def _search_box(like: Any, help_text: str = "") -> forms.ModelChoiceField:
    """The admin searches only on behalf of a foreign key, so each box borrows one that leads to its model."""
    widget = AutocompleteSelect(like.field, admin.site)
    owners = like.field.related_model._default_manager.all()
    label = capfirst(owners.model._meta.verbose_name)
    return forms.ModelChoiceField(owners, required=False, label=label, widget=widget, help_text=help_text)


class NewQuotaForm(forms.ModelForm):
    company = _search_box(Chatroom.company, "Fill in one of these four.")
    department = _search_box(Chatroom.department, _NAMESAKES)
    chatroom = _search_box(Membership.chatroom, _NAMESAKES)
    user = _search_box(Membership.user)

    class Meta:
        model = Quota
        fields = ("company", "department", "chatroom", "user", "category", "monthly_tokens")

    def clean(self) -> dict[str, Any]:
        chosen = [(scope, owner.pk) for scope in SCOPE_MODELS if (owner := self.cleaned_data.get(scope))]
        if len(chosen) != 1:
            raise forms.ValidationError("Choose one company, department, room or user.")
        self.instance.scope, self.instance.scope_id = chosen[0]
        return self.cleaned_data
