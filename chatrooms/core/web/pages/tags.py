"""Template tags that every template has, without loading them."""

from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings
from django.db.models import QuerySet
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from chatrooms.core.models import Chatroom, User
from chatrooms.core.permissions import accessible_rooms
from chatrooms.core.places import place_in_words
from chatrooms.core.web.merging import State
from chatrooms.core.web.pages import sidebar
from chatrooms.core.web.pages.editing import signed_state
from chatrooms.core.web.pages.markdown import render_markdown
from chatrooms.core.wording import for_reader

_ROOMS_IN_THE_SIDEBAR = 12

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("for_reader", for_reader)
register.filter("in_words", place_in_words)
register.filter("room_home", sidebar.room_home)


@register.simple_tag
@lru_cache(maxsize=1000)
def icon(name: str, classes: str = "") -> SafeString:
    return format_html(
        '<svg class="icon {}" aria-hidden="true"><use href="{}#{}"/></svg>', classes, static("ui/icons.svg"), name
    )


@register.simple_tag
def opened(state: State | None) -> str:
    """What a form showed when it was opened, so that saving it can tell its own changes from other people's."""
    return format_html('<input type="hidden" name="opened" value="{}">', signed_state(state)) if state else ""


@register.simple_tag
def languages() -> list[tuple[str, str]]:
    """Each is named in itself. Django's own tag translates the names, and a lost reader could not find theirs."""
    return list(settings.LANGUAGES)


@register.filter
def initial(name: object) -> str:
    return str(name).strip()[:1].upper()


@register.simple_tag
def some_rooms(user: User) -> QuerySet[Chatroom]:
    """For the way back from the inbox, which belongs to no room."""
    return accessible_rooms(user).order_by("name", "id")[:_ROOMS_IN_THE_SIDEBAR]


@register.simple_tag(takes_context=True)
def sidebar_contents(context: template.RequestContext) -> dict[str, Any]:
    request = context["request"]
    return sidebar.sidebar_for(request.user.pk, getattr(request, "access", None), request.path)
