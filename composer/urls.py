from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from composer import api

COMPOSER = f"{ROOM}/commands/composer"

urlpatterns = [
    path("", include("composer.pages.urls")),
    path(f"{COMPOSER}/chat", api.ChatView.as_view()),
    path(f"{COMPOSER}/turn", api.TurnView.as_view()),
    path(f"{COMPOSER}/history", api.HistoryView.as_view()),
    path(f"{COMPOSER}/card", api.CardView.as_view()),
    path(f"{COMPOSER}/pick", api.PickView.as_view()),
    path(f"{COMPOSER}/thread", api.ThreadView.as_view()),
    path(f"{COMPOSER}/cancel", api.CancelView.as_view()),
    path(f"{COMPOSER}/ws/docs", api.SocketDocsView.as_view()),
    path("root/composer/checkpoints", api.CheckpointsView.as_view()),
    path("root/composer/checkpoints/reset", api.CheckpointsResetView.as_view()),
]
