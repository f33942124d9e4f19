"""The admin's forms save only what their user changed, as the pages do."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from chatrooms.core.web.merging import Merge, State, same
from chatrooms.core.web.pages.editing import form_parts


def states_of(shown: list[forms.ModelForm]) -> State:
    """The values that each saved form of a page shows, by its row."""
    return {_row(form): _state(form) for form in shown if _is_saved(form)}


def merge_of(request: HttpRequest) -> Merge:
    """The request's `Merge`, which all of its forms share."""
    merge: Merge = vars(request).setdefault("merge", Merge(request.POST))
    return merge


def merging(form_class: Any, opened: State, merge: Merge) -> Any:
    class MergingForm(form_class):
        def clean(self) -> Any:
            if _is_saved(self) and _row(self) in opened:
                _lay_over_saved(self, opened[_row(self)], merge)
            return super().clean()

    return MergingForm


def _lay_over_saved(form: forms.ModelForm, opened: State, merge: Merge) -> None:
    current, known = _state(form), len(merge.conflicts)
    mine = {name: _plain(value) for name, value in form.cleaned_data.items() if name in current}
    result = merge.of(opened, mine, current, form_parts(form, mine))
    for name, value in result.items():
        if isinstance(form.fields[name], forms.ModelMultipleChoiceField):
            form.cleaned_data[name] = form.fields[name].clean(value)
        elif same(value, current[name]):
            form.cleaned_data[name] = getattr(form.instance, name)
    unchanged = {name for name, value in result.items() if same(value, current[name])}
    vars(form)["changed_data"] = [name for name in form.changed_data if name not in unchanged]
    if len(merge.conflicts) > known:
        form.add_error(
            None, "Someone else changed this while you were editing it. Choose what to keep, and save again."
        )


def _is_saved(form: forms.ModelForm) -> bool:
    return not form.instance._state.adding


def _row(form: forms.ModelForm) -> str:
    return f"{form.instance._meta.label}:{form.instance.pk}"


def _state(form: forms.ModelForm) -> State:
    stored = {field.name for field in form.instance._meta.get_fields()}
    edited = (each for each in form.visible_fields() if each.name in stored and not each.field.disabled)
    return {each.name: _plain(each.initial) for each in edited}


def _plain(value: Any) -> Any:
    if isinstance(value, Model):
        return _plain(value.pk)
    if isinstance(value, list | QuerySet):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(microsecond=0))
    if isinstance(value, bool | dict):
        return value
    return "" if value is None else str(value).replace("\r\n", "\n").strip()
