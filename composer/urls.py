from django.urls import include, path

from chatrooms.core.rest import ROOM
from composer import views

COMPOSER = f"{ROOM}/commands/composer"

urlpatterns = [
    path("", include("composer.pages.urls")),
    path("", include("composer.room_files.urls")),
    path(f"{COMPOSER}/chat", views.ChatView.as_view()),
    path(f"{COMPOSER}/turn", views.TurnView.as_view()),
    path(f"{COMPOSER}/history", views.HistoryView.as_view()),
    path(f"{COMPOSER}/thread", views.ThreadView.as_view()),
    path(f"{COMPOSER}/cancel", views.CancelView.as_view()),
    path(f"{COMPOSER}/ws/docs", views.SocketDocsView.as_view()),
    path("root/composer/checkpoints", views.CheckpointsView.as_view()),
    path("root/composer/checkpoints/reset", views.CheckpointsResetView.as_view()),
]
