from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db import DataError
from django.http import HttpRequest
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin as UnfoldModelAdmin

from chatrooms.core.json import UNSTORABLE


class ModelAdmin(UnfoldModelAdmin):
    """Django's admin trusts what a browser cannot get wrong. Sent by other means, that is refused too."""

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """A filter that PostgreSQL refuses, such as one with a NUL, is dropped like any other that is wrong."""
        try:
            return super().get_changelist_instance(request)
        except DataError as error:
            raise IncorrectLookupParameters(error) from error

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        return None if UNSTORABLE.search(object_id) else super().get_object(request, object_id, from_field)

    def response_action(self, request: HttpRequest, queryset: Any) -> Any:
        try:
            for selected in request.POST.getlist(ACTION_CHECKBOX_NAME):
                ProhibitNullCharactersValidator()(selected)
                self.opts.pk.to_python(selected)
        except ValidationError as error:
            raise BadRequest("A selected row has no valid id.") from error
        return super().response_action(request, queryset)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """A picker that is shown again looks up the id that it was sent, and a list of forms reads its page number."""
        try:
            response = super().changeform_view(request, *args, **kwargs)
            return response.render() if isinstance(response, TemplateResponse) else response
        except (ValidationError, ValueError) as error:
            raise BadRequest("A hidden field or a picker holds a wrong value.") from error
