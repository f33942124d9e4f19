from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminPasswordWidget

from chatrooms.core.admin.base import ModelAdmin
from chatrooms.core.admin.buttons import RowButtonsAdmin
from chatrooms.core.auth.encryption import seal
from chatrooms.core.auth.sign_in import sign_out_everywhere
from chatrooms.core.models import Role, User
from chatrooms.identity.models import Identity, Provider
from chatrooms.identity.sso import accounts, client
from chatrooms.identity.sso.providers import people_of


class ProviderForm(forms.ModelForm):
    client_secret = forms.CharField(
        required=False,
        max_length=2000,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again. Leave it empty to keep the stored one.",
    )

    class Meta:
        model = Provider
        fields = (
            *("company", "short_name", "issuer", "client_id", "client_secret"),
            *("enabled", "matches_email", "is_only_way_in"),
        )

    def clean(self) -> dict[str, Any]:
        values, is_new = self.cleaned_data, self.instance._state.adding
        moves = values.get("issuer") != self.instance.issuer
        if moves and values.get("client_secret") == "":
            self.add_error("client_secret", "Give the secret that this issuer made for the client.")
        turns_on = values.get("is_only_way_in") and (moves or not self.instance.is_only_way_in)
        if turns_on and (is_new or moves or not self._has_connected_manager()):
            message = "First save without this, and have a company manager connect their account from its Account page."
            self.add_error("is_only_way_in", message)
        return super().clean() or values

    def _has_connected_manager(self) -> bool:
        """That shows that the provider works, and leaves someone who can let the others in."""
        return accounts.connected_people(self.instance).filter(role=Role.COMPANY_MANAGER, is_active=True).exists()


@admin.register(Provider)
class ProviderAdmin(RowButtonsAdmin):
    form = ProviderForm
    list_display = ["company", "short_name", "issuer", "enabled", "is_only_way_in", "buttons"]
    list_select_related = ["company"]
    search_fields = ["short_name", "company__name__folded"]
    ordering = ["short_name"]
    autocomplete_fields = ["company"]
    row_buttons = {"test": "Test"}

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["company"] if obj else []

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        if secret := form.cleaned_data["client_secret"]:
            obj.sealed_client_secret = seal(secret)
        super().save_model(request, obj, form, change)
        if obj.is_only_way_in and "is_only_way_in" in form.changed_data:
            sign_out_everywhere(people_of(obj))
        if "short_name" in form.changed_data:
            messages.info(
                request, f"Register this redirect URI with the provider: {client.callback_address(request, obj)}"
            )

    def test(self, request: HttpRequest, provider: Provider) -> None:
        if fault := client.find_fault(provider):
            messages.error(request, f"The provider's description or keys could not be read. {fault}")
        else:
            messages.success(
                request,
                "The provider's description and keys were read. Only a sign-in tests the client ID, the secret "
                f"and the redirect URI, which is {client.callback_address(request, provider)}",
            )


@admin.register(Identity)
class IdentityAdmin(ModelAdmin):
    list_display = ["user", "provider", "issuer", "subject", "created_at"]
    list_select_related = ["user", "provider"]
    search_fields = ["user__username__folded", "subject"]
    ordering = ["user__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def delete_model(self, request: HttpRequest, obj: Identity) -> None:
        self.delete_queryset(request, Identity.objects.filter(id=obj.id))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Identity]) -> None:
        sign_out_everywhere(User.objects.filter(identity__in=queryset))
        super().delete_queryset(request, queryset)
