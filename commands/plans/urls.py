from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands.plans import api
from commands.plans.room_templates import api as templates

PLANS = f"{ROOM}/plans"

urlpatterns = [
    path("", include("commands.plans.room_files.urls")),
    path("", include("commands.plans.pages.urls")),
    path(PLANS, api.PlansView.as_view()),
    path(f"{PLANS}/preview", api.PreviewView.as_view()),
    path(f"{PLANS}/<uuid:plan_id>", api.PlanView.as_view()),
    path(f"{PLANS}/<uuid:plan_id>/undo", api.UndoView.as_view()),
    path(f"{ROOM}/templates", templates.TemplatesView.as_view()),
    path(f"{ROOM}/templates/<slug:template_key>", templates.TemplateView.as_view()),
    path(f"{ROOM}/samples", templates.SamplesView.as_view()),
]
