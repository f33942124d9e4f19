"""The sidebar's link to the chat."""

from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.pages.sidebar import Link

CHAT = Link(_("Chat"), "chat", 10, "composer:chat")
