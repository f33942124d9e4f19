"""An operator's settings, which add one synchronous and one asynchronous middleware."""

from django.utils.decorators import async_only_middleware

from config.settings import *  # noqa: F403
from config.settings import MIDDLEWARE

MIDDLEWARE = [*MIDDLEWARE, f"{__name__}.synchronous", f"{__name__}.asynchronous"]


def synchronous(get_response):
    def mark(request):
        response = get_response(request)
        response["X-Synchronous"] = "session" if hasattr(request, "session") else "no session"
        return response

    return mark


@async_only_middleware
def asynchronous(get_response):
    async def mark(request):
        response = await get_response(request)
        response["X-Asynchronous"] = "ran"
        response["X-Visitor"] = request.META["REMOTE_ADDR"]
        return response

    return mark
