from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from chatrooms.timeline import api
from chatrooms.timeline.pages import cards, conversation, writing

PAGES = "rooms/<uuid:chatroom_id>/messages"
MESSAGE = f"{PAGES}/<uuid:message_id>"

_pages = [
    path(PAGES, conversation.conversation, name="conversation"),
    path(f"{PAGES}/lines", conversation.lines),
    path(f"{PAGES}/search", conversation.search, name="search"),
    path(f"{PAGES}/seen", conversation.seen),
    path(f"{PAGES}/send", writing.send),
    path(f"{PAGES}/upload", writing.upload),
    path(f"{PAGES}/people", writing.people, name="people"),
    path(f"{PAGES}/share", writing.share, name="share"),
    path(f"{PAGES}/burst", cards.burst),
    path(f"{PAGES}/runs/<uuid:run_id>/changes", cards.run_changes, name="run-changes"),
    path(f"{PAGES}/runs/<uuid:run_id>/undo", cards.undo),
    path(MESSAGE, conversation.conversation, name="message"),
    path(f"{MESSAGE}/edit", writing.edit),
    path(f"{MESSAGE}/delete", writing.delete),
    path(f"{MESSAGE}/answer", cards.answer),
    path(f"{MESSAGE}/files/<uuid:attachment_id>", conversation.download),
]

urlpatterns = [
    path(f"{ROOM}/messages", api.MessagesView.as_view()),
    path(f"{ROOM}/messages/read", api.MessagesReadView.as_view()),
    path(f"{ROOM}/messages/unread", api.MessagesUnreadView.as_view()),
    path(f"{ROOM}/messages/<uuid:message_id>", api.MessageView.as_view()),
    path(f"{ROOM}/messages/<uuid:message_id>/files/<uuid:attachment_id>", api.MessageFileView.as_view()),
    path("", include((_pages, "timeline"))),
]
