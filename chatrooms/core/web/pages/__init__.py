"""What every page is built from: view decorators, responses, the sidebar and safe Markdown."""

from chatrooms.core.web.pages.markdown import render_markdown
from chatrooms.core.web.pages.responses import FieldErrors, cleaned, done, go_to, is_htmx, toast
from chatrooms.core.web.pages.views import page, public_page, room_page, user_of

__all__ = [
    "FieldErrors",
    "cleaned",
    "done",
    "go_to",
    "is_htmx",
    "page",
    "public_page",
    "render_markdown",
    "room_page",
    "toast",
    "user_of",
]
