from typing import Any

from django.utils.functional import SimpleLazyObject
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from chatrooms.core.auth.credentials import Caller, authenticate


class BearerAuthentication(BaseAuthentication):
    """A JWT or an API key. `request.auth` is the `Caller`."""

    def authenticate(self, request: Request) -> tuple[Any, Caller]:
        caller = self.caller_of(request)
        # Lazy, because a room's routes check the account in the same query as the room.
        return SimpleLazyObject(caller.load_user), caller

    def caller_of(self, request: Request) -> Caller:
        return authenticate(request.META.get("HTTP_AUTHORIZATION"))
