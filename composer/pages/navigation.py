"""The sidebar's link to the chat, and a conversation's addresses."""

from django.utils.translation import gettext_lazy as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import Link, room_url

CHAT = Link(_("Assistant"), "sparkle", 10, "composer:chat")

CHANGED = "chat-changed"
"""The event on which the page reads its conversation again."""


def conversation_url(access: RoomAccess, client_id: str) -> str:
    return f"{room_url('composer:chat', access)}?chat={client_id}"
