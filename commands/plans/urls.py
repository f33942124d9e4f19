from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands.plans import api

PLANS = f"{ROOM}/plans"

urlpatterns = [
    path("", include("commands.plans.room_files.urls")),
    path(PLANS, api.PlansView.as_view()),
    path(f"{PLANS}/preview", api.PreviewView.as_view()),
    path(f"{PLANS}/<uuid:plan_id>/undo", api.UndoView.as_view()),
]
