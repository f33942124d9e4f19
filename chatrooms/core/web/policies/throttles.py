from typing import Any

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from chatrooms.core.fairness import request_rate


class RequestRateThrottle(BaseThrottle):
    """The rate that a user's requests share with their pages and socket frames."""

    def allow_request(self, request: Request, view: Any) -> bool:
        request_rate.count(view.caller.user_id)
        return True
