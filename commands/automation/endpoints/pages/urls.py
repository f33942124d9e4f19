from django.urls import path

from commands.automation.endpoints.pages import calls, form_setup, listing, public, webhook_setup
from commands.pages.urls import COMMAND

FORMS = f"{COMMAND}/publish/forms"
WEBHOOKS = f"{COMMAND}/publish/webhooks"
CALLS = f"{WEBHOOKS}/<uuid:endpoint_id>/calls"

app_name = "endpoints"
urlpatterns = [
    path("forms/<uuid:chatroom_id>/<slug:form_token>", public.public_form),
    path(f"{COMMAND}/publish", listing.endpoint_list, name="list"),
    path(f"{COMMAND}/publish/<uuid:endpoint_id>/revoke", listing.revoke, name="revoke"),
    path(f"{FORMS}/new", form_setup.set_up, name="new-form"),
    path(f"{FORMS}/<uuid:form_id>", form_setup.set_up, name="form"),
    path(f"{WEBHOOKS}/new", webhook_setup.set_up, name="new-webhook"),
    path(f"{WEBHOOKS}/try", webhook_setup.try_sample, name="try-webhook"),
    path(f"{WEBHOOKS}/<uuid:endpoint_id>", webhook_setup.set_up, name="webhook"),
    path(CALLS, calls.call_list, name="calls"),
    path(f"{CALLS}/replay", calls.replay_failed, name="replay-all"),
    path(f"{CALLS}/<uuid:call_id>", calls.call, name="call"),
    path(f"{CALLS}/<uuid:call_id>/replay", calls.replay, name="replay"),
]
