"""The form that names a view or a dashboard, and says who sees it."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import cleaned
from chatrooms.core.web.pages.editing import form_parts, merged
from chatrooms.tables.saved_views.models import Shareable


class DetailsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    description = forms.CharField(label=_("Description"), max_length=1000, required=False)
    shared = forms.BooleanField(
        label=_("Share with the room"),
        required=False,
        help_text=_("Each person sees only the records that they may see."),
    )


def details_dialog(access: RoomAccess, saved: Shareable) -> dict[str, Any]:
    """The context of the template `saved_views/details.html`."""
    return {"form": _form(access, saved), "state": _state(saved)}


def changed_details(request: HttpRequest, access: RoomAccess, saved: Shareable) -> dict[str, Any]:
    """The person's changes, laid over what others have saved since the form was opened."""
    form = _form(access, saved, request.POST)
    return merged(request, cleaned(form), _state(saved), form_parts(form, form.fields))


def _form(access: RoomAccess, saved: Shareable, given: Any = None) -> DetailsForm:
    form = DetailsForm(given, initial=_state(saved))
    if saved.author_id != access.user_id:
        del form.fields["shared"]
    return form


def _state(saved: Shareable) -> dict[str, Any]:
    return {name: getattr(saved, name) for name in DetailsForm.base_fields}
