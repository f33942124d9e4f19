"""Saving a form without erasing what someone else has saved since it was opened.

A form carries `{% opened state %}`. Its view reads the state again under a lock, and saves what `merged` gives.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from django import forms
from django.core import signing
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, STALE_VERSION
from chatrooms.core.web.merging import Conflict, Merge, Part, State

SECRET = "secret_digest"
"""The key under which an object in a state stands for secrets that the form does not show."""


class EditConflict(Refusal):
    """The page shows both values of each conflict, and sends the form again with the person's choices."""

    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__(STALE_VERSION, _("Someone else changed this while you were editing it."), {})
        self.conflicts = shown_conflicts(conflicts)


class _ExactJson:
    def dumps(self, value: Any) -> bytes:
        return json.dumps(value)

    def loads(self, data: bytes) -> Any:
        return json.loads_trusted(data.decode())


def signed_state(state: State) -> str:
    return signing.Signer(salt=__name__).sign_object(state, serializer=_ExactJson, compress=True)


def opened_state(request: HttpRequest) -> State:
    """What the form showed. It is empty for a form that does not say, whose values then all count as changes."""
    if not (signed := request.POST.get("opened")):
        return {}
    try:
        return dict(signing.Signer(salt=__name__).unsign_object(signed, serializer=_ExactJson))
    except signing.BadSignature:
        raise INVALID_REQUEST(_("This page has expired. Reload it and try again.")) from None


def merged(
    request: HttpRequest, mine: State, current: State, parts: Mapping[str, Part], *, opened: State | None = None
) -> dict[str, Any]:
    """The person's changes laid over `current`, or `EditConflict`."""
    merge = Merge(request.POST)
    result = merge.of(opened_state(request) if opened is None else opened, mine, current, parts)
    if merge.conflicts:
        raise EditConflict(merge.conflicts)
    return result


def form_parts(form: forms.BaseForm, names: Iterable[str]) -> dict[str, Part]:
    """The parts that these fields of a Django form edit."""
    fields = {name: form[name] for name in names if name in form.fields}
    return {
        name: Part(
            each.label,
            "members"
            if isinstance(each.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField)
            else "value",
            partial(_field_text, each.field),
        )
        for name, each in fields.items()
    }


def secret_digest(secrets: Any) -> str:
    """A digest that shows whether secrets have changed, without revealing them."""
    return salted_hmac(__name__, json.dumps(secrets), algorithm="sha256").hexdigest()[:16]


def without_digest(item: Any) -> Any:
    return {key: value for key, value in item.items() if key != SECRET} if isinstance(item, dict) else item


def shown_conflicts(conflicts: list[Conflict]) -> list[dict[str, Any]]:
    """For the template `ui/conflicts.html`."""
    return [
        {
            "token": conflict.token,
            "label": " › ".join([str(conflict.part.label), *conflict.place[1:]]),
            "mine": (conflict.part.show or value_text)(conflict.mine),
            "theirs": (conflict.part.show or value_text)(conflict.theirs),
            "can_keep_both": conflict.can_keep_both,
            "is_code": conflict.part.rule in ("lines", "nested"),
        }
        for conflict in conflicts
    ]


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list):
        return "\n".join(map(value_text, value))
    if isinstance(value, dict):
        return json.dumps(without_digest(value), indented=True).decode().strip()
    return "" if value is None else str(value)


def _field_text(field: forms.Field, value: Any) -> str:
    if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
        return str(field.queryset.filter(pk=value).first() or "") if value else ""
    labels = {str(key): str(label) for key, label in getattr(field, "choices", ())}
    return labels.get(str(value)) or value_text(value)
