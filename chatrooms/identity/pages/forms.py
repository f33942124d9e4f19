from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from chatrooms.core.models import User
from chatrooms.core.pages.forms import NewAccountForm, PasswordForm, RoleForm, email_field, optional_id
from chatrooms.core.permissions import accessible_rooms

_AS_TYPED = {"autocapitalize": "none", "spellcheck": "false", "autofocus": True}


class InvitationForm(RoleForm):
    email = email_field("off")

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(user, *args)
        rooms = accessible_rooms(user).order_by("name").values_list("id", "name")
        if rooms:
            self.fields["chatroom_id"] = optional_id(_("Room to join"), choices=[("", "—"), *rooms])
        self.order_fields(["email"])


class JoinForm(NewAccountForm):
    """The address is the invitation's."""

    email = None  # type: ignore[assignment]


class ShortNameForm(forms.Form):
    short_name = forms.CharField(
        label=_("Your company’s sign-in name"),
        max_length=50,
        help_text=_("Your manager knows it."),
        widget=forms.TextInput(_AS_TYPED),
    )


class ForgottenForm(forms.Form):
    account = forms.CharField(
        label=_("Username or email"), max_length=254, widget=forms.TextInput({"autocomplete": "username", **_AS_TYPED})
    )


class ResetForm(PasswordForm):
    current = None  # type: ignore[assignment]
