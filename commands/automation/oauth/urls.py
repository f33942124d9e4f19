from django.urls import path

from commands.automation.oauth import api, pages
from commands.automation.oauth.addresses import MCP_PATH, RESOURCE_METADATA_PATH

app_name = "oauth"
urlpatterns = [
    path(f"{RESOURCE_METADATA_PATH}/{MCP_PATH}/<uuid:chatroom_id>", api.ResourceMetadataView.as_view()),
    path(".well-known/oauth-authorization-server", api.ServerMetadataView.as_view()),
    path("oauth/register", api.RegistrationView.as_view(), name="register"),
    path("oauth/authorize", pages.consent, name="consent"),
    path("oauth/token", api.OAuthTokenView.as_view(), name="token"),
    path("oauth/revoke", api.RevocationView.as_view(), name="revoke"),
    path("account/apps", pages.room_addresses, name="addresses"),
    path("account/apps/<uuid:grant_id>/revoke", pages.revoke_grant, name="revoke-grant"),
]
