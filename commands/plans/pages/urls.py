from django.urls import path

from commands.plans.pages import history, room_templates

ROOM = "rooms/<uuid:chatroom_id>"
TEMPLATE = f"{ROOM}/templates/<slug:template_key>"

app_name = "plans"
urlpatterns = [
    path(f"{ROOM}/history", history.history, name="history"),
    path(f"{ROOM}/history/<uuid:plan_id>/changes", history.changes, name="changes"),
    path(f"{ROOM}/history/<uuid:plan_id>/undo", history.undo, name="undo"),
    path(f"{ROOM}/templates", room_templates.index, name="templates"),
    path(TEMPLATE, room_templates.template, name="template"),
    path(f"{TEMPLATE}/trial", room_templates.trial, name="template-trial"),
    path(f"{ROOM}/samples", room_templates.samples, name="samples"),
]
