"""Buttons in the rows of an admin list. Unlike unfold's row links they POST, with the CSRF token."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from django.contrib import messages
from django.contrib.admin import display
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from chatrooms.core.admin.base import ModelAdmin
from chatrooms.core.errors import Refusal

BUTTON = (
    '<button type="submit" formaction="{}" class="border border-base-200 cursor-pointer '
    'font-medium mr-1 px-2 py-1 rounded-default dark:border-base-700">{}</button>'
)


class RowButtonsAdmin(ModelAdmin):
    """Put "buttons" in `list_display`, and map method names to labels in `row_buttons`.

    Each method takes the request and the row's object. A refusal is shown as a message.
    """

    row_buttons: ClassVar[Mapping[str, str]] = {}

    def buttons_for(self, obj: Any) -> Mapping[str, str]:
        return self.row_buttons

    @display(description="")
    def buttons(self, obj: Any) -> str:
        targets = (
            (reverse(f"admin:{self._url_name('press')}", args=(obj.pk, method)), label)
            for method, label in self.buttons_for(obj).items()
        )
        return format_html_join("", BUTTON, targets)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self._press))
        own = path("<str:object_id>/press/<str:method>/", view, name=self._url_name("press"))
        return [own, *super().get_urls()]

    def _url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def _press(self, request: HttpRequest, object_id: str, method: str) -> HttpResponse:
        if not getattr(request.user, "is_superuser", False):
            raise PermissionDenied
        obj = self.get_object(request, object_id)
        if obj is None or method not in self.row_buttons:
            raise Http404
        act: Callable[[HttpRequest, Any], None] = getattr(self, method)
        try:
            act(request, obj)
        except Refusal as refusal:
            messages.error(request, refusal.message)
        return redirect(f"admin:{self._url_name('changelist')}")
