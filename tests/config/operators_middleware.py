"""An operator's own middleware, one synchronous and one asynchronous."""

from django.utils.decorators import async_only_middleware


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
