from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.db import DataError
from django.http import HttpRequest
from unfold.admin import ModelAdmin as UnfoldModelAdmin


class ModelAdmin(UnfoldModelAdmin):
    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """A filter that PostgreSQL refuses, such as one with a NUL, is dropped like any other that is wrong."""
        try:
            return super().get_changelist_instance(request)
        except DataError as error:
            raise IncorrectLookupParameters(error) from error
