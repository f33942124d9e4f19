from django.urls import path, register_converter
from django.urls.converters import StringConverter

from composer.pages import cards, chat, conversations, items, model_setup, spreadsheets
from composer.threads.conversations import CLIENT_ID_PATTERN


class ConversationConverter(StringConverter):
    regex = CLIENT_ID_PATTERN


register_converter(ConversationConverter, "conversation")

ROOM = "rooms/<uuid:chatroom_id>"
CHAT = f"{ROOM}/chat/<conversation:client_id>"
ITEM = f"{CHAT}/items/<slug:item_id>"
CARD = f"{CHAT}/card/<slug:approval_id>"


app_name = "composer"
urlpatterns = [
    path("setup/model", model_setup.connect_model, name="connect-model"),
    path(ROOM, chat.chat, name="chat"),
    path(f"{ROOM}/chat/new", conversations.new, name="new"),
    path(f"{ROOM}/chat/all", conversations.listing, name="conversations"),
    path(f"{CHAT}/delete", conversations.delete, name="delete"),
    path(f"{CHAT}/transcript", chat.transcript, name="transcript"),
    path(f"{CHAT}/send", chat.send, name="send"),
    path(f"{CHAT}/stop", chat.stop, name="stop"),
    path(f"{CHAT}/import", spreadsheets.import_file, name="import"),
    path(f"{CHAT}/import/preview", spreadsheets.preview),
    path(ITEM, items.show, name="item"),
    path(f"{ITEM}/pick", items.pick_value, name="pick"),
    path(f"{ITEM}/undo", items.undo, name="undo"),
    path(f"{CARD}/decide", cards.decide, name="decide"),
    path(f"{CARD}/revise", cards.revise, name="revise"),
    path(f"{CARD}/choices", cards.choices, name="choices"),
    path(f"{CARD}/try", cards.try_command, name="try"),
]
