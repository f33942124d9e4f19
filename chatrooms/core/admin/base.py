from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db import DataError, transaction
from django.http import HttpRequest
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin as UnfoldModelAdmin

from chatrooms.core.admin.merging import merge_of, merging, states_of
from chatrooms.core.errors import Refusal
from chatrooms.core.json import UNSTORABLE
from chatrooms.core.web.pages.editing import opened_state, shown_conflicts, signed_state


class ModelAdmin(UnfoldModelAdmin):
    """Refuse malformed requests that no browser form would send. Django's own admin assumes that they never come."""

    change_form_before_template = "admin/merging.html"

    @admin.display(ordering="chatroom__name")
    def room(self, row: Any) -> Any:
        """Show the `chatroom` field under the name that people know."""
        return row.chatroom

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """A filter that PostgreSQL refuses, such as one with a NUL, is dropped like any other that is wrong."""
        try:
            return super().get_changelist_instance(request)
        except DataError as error:
            raise IncorrectLookupParameters(error) from error

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """A row that is about to be saved is read under its lock."""
        found = None if UNSTORABLE.search(object_id) else super().get_object(request, object_id, from_field)
        if found and "opened" in request.POST and transaction.get_connection().in_atomic_block:
            found.refresh_from_db(from_queryset=self.model._base_manager.select_for_update(no_key=True))
        return found

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change=change, **options)
        return merging(form, opened_state(request), merge_of(request))

    def get_formsets_with_inlines(self, request: HttpRequest, obj: Any = None) -> Iterator[Any]:
        for formset, inline in super().get_formsets_with_inlines(request, obj):
            formset.form = merging(formset.form, opened_state(request), merge_of(request))
            yield formset, inline

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        rows = [form for inline in context["inline_admin_formsets"] for form in inline.formset]
        shown = [context["adminform"].form, *rows]
        context["opened_token"] = request.POST.get("opened") if request.POST else signed_state(states_of(shown))
        context["conflicts"] = shown_conflicts(merge_of(request).conflicts)
        return super().render_change_form(request, context, *args, **kwargs)

    def response_action(self, request: HttpRequest, queryset: Any) -> Any:
        try:
            for selected in request.POST.getlist(ACTION_CHECKBOX_NAME):
                ProhibitNullCharactersValidator()(selected)
                self.opts.pk.to_python(selected)
        except ValidationError as error:
            raise BadRequest("A selected item has no valid id.") from error
        return super().response_action(request, queryset)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Refuse a malformed id or page number. Django looks these up unchecked when it shows the form again."""
        try:
            response = super().changeform_view(request, *args, **kwargs)
            return response.render() if isinstance(response, TemplateResponse) else response
        except (ValidationError, ValueError, Refusal) as error:
            raise BadRequest("A hidden field or a picker holds a wrong value.") from error
