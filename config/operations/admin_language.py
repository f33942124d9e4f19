"""The admin is written in English. Django would translate its own half of each page, and leave ours."""

from django.http import HttpRequest
from django.middleware import locale
from django.utils import translation


class LocaleMiddleware(locale.LocaleMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        """`request.LANGUAGE_CODE` stays the person's own, since signing in remembers it for their mail."""
        super().process_request(request)
        if request.path_info.startswith("/admin/"):
            translation.activate("en")
