from django.urls import path

from composer.pages import chat, model_setup

ROOM = "rooms/<uuid:chatroom_id>"


app_name = "composer"
urlpatterns = [
    path("setup/model", model_setup.connect_model, name="connect-model"),
    path(ROOM, chat.chat, name="chat"),
    path(f"{ROOM}/chat/transcript", chat.transcript, name="transcript"),
    path(f"{ROOM}/chat/try", chat.try_inputs, name="try"),
    path(f"{ROOM}/chat/saved", chat.saved, name="saved"),
    path(f"{ROOM}/chat/choices", chat.choices, name="choices"),
]
