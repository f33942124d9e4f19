from django.core.handlers.asgi import ASGIHandler as HttpApplication  # noqa: F401
