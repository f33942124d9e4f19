"""The fields of the forms about people and rooms. The rules behind them are in the services."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils.translation import gettext_lazy as _

from chatrooms.core.auth.sign_in import passwords_are_off
from chatrooms.core.mail.addresses import LONGEST_ADDRESS, validate_address
from chatrooms.core.models import Department, Role, User
from chatrooms.core.permissions import accessible_rooms

NAME_LENGTH = 200
_PASSWORD_RULES = _("At least 8 characters, not a common password, and not only digits.")


def _password(label: Any, purpose: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": purpose})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget, **options)


def _username(purpose: str, **options: Any) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": purpose, "autocapitalize": "none", "spellcheck": "false"})
    return forms.CharField(widget=widget, **{"label": _("Username"), "max_length": 150, **options})


def email_field(purpose: str, required: bool = False) -> forms.CharField:
    return forms.CharField(
        label=_("Email address"),
        required=required,
        max_length=LONGEST_ADDRESS,
        validators=[validate_address],
        widget=forms.EmailInput({"autocomplete": purpose}),
    )


def optional_id(label: Any, **options: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, required=False, empty_value=None, coerce=forms.UUIDField().clean, **options
    )


def _time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


class SignInForm(forms.Form):
    username = _username("username", label=_("Username or email"), max_length=LONGEST_ADDRESS)
    password = _password(_("Password"), "current-password")


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=NAME_LENGTH)


class InDepartmentForm(forms.Form):
    """Offers the company's departments, and leaves the field out when it has none."""

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        departments = Department.objects.filter(company=user.company_id).order_by("name").values_list("id", "name")
        if departments:
            self.fields["department_id"] = optional_id(_("Department"), choices=[("", "—"), *departments])


class RoomForm(NameForm, InDepartmentForm):
    pass


class NewAccountForm(forms.Form):
    display_name = forms.CharField(label=_("Full name"), max_length=NAME_LENGTH)
    username = _username("off")
    email = email_field("off")
    password = _password(_("Password"), "new-password", help_text=_PASSWORD_RULES)


class RoleForm(InDepartmentForm):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=Role.choices,
        help_text=_(
            "Department managers manage their department’s rooms. Company managers manage every room and person."
        ),
    )


class NewPersonForm(RoleForm, NewAccountForm):
    pass


class PersonForm(RoleForm):
    display_name = forms.CharField(label=_("Full name"), max_length=NAME_LENGTH, required=False)
    email = email_field("off")
    password = _password(_("New password"), "new-password", required=False, empty_value=None)
    is_active = forms.BooleanField(label=_("Can sign in"), required=False)
    field_order = ["display_name", "email", "role", "department_id"]

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(user, *args, **options)
        if user.company_id and passwords_are_off(user.company_id):
            del self.fields["password"]


class CompanyForm(NewAccountForm):
    name = forms.CharField(label=_("Company name"), max_length=NAME_LENGTH)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_time_zones,
        help_text=_("Dates and schedules follow it."),
        widget=forms.Select({"data-local-time-zone": True}),
    )
    field_order = ["name", "time_zone"]


class PasswordForm(forms.Form):
    current = _password(_("Current password"), "current-password")
    password = _password(_("New password"), "new-password", help_text=_PASSWORD_RULES)


class OwnEmailForm(forms.Form):
    email = email_field("email")
    wants_mail = forms.BooleanField(
        label=_("Mail me what I have not read"),
        required=False,
        help_text=_("Mentions, requests for approval and other notifications that stay unread for two minutes."),
    )
    current = _password(
        _("Current password"), "current-password", required=False, help_text=_("Needed only to change the address.")
    )


class TestMailForm(forms.Form):
    email = email_field("email", required=True)


KEY_SCOPES = {
    "run": _("Run commands that are offered to agents"),
    "read": _("Read records"),
    "write": _("Change records"),
    "manage": _("Change tables and their rules, and export or import rooms"),
}


class ApiKeyForm(NameForm):
    scopes = forms.MultipleChoiceField(
        label=_("What it may do"), choices=KEY_SCOPES, initial=["run"], widget=forms.CheckboxSelectMultiple
    )
    days = forms.TypedChoiceField(
        label=_("Expires"),
        coerce=int,
        choices=[(30, _("In 30 days")), (365, _("In a year")), (0, _("Never"))],
        initial=365,
    )
    read_only = forms.BooleanField(label=_("Read only"), required=False)

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        rooms = accessible_rooms(user).order_by("name").values_list("id", "name")
        self.fields["chatroom_id"] = optional_id(_("Limit to one room"), choices=[("", "—"), *rooms])
        self.order_fields(["name", "chatroom_id"])
