from django.urls import include, path

from chatrooms.identity import api
from chatrooms.identity.pages import invitations, resets, sso

pages = [
    path("sso", sso.choose_company, name="sso"),
    path("sso/<slug:short_name>", sso.begin, name="begin"),
    path("sso/<slug:short_name>/callback", sso.callback, name="callback"),
    path("join", invitations.join, name="join"),
    path("invitations", invitations.invitation_list, name="invitations"),
    path("invitations/new", invitations.new_invitation, name="new-invitation"),
    path("invitations/<uuid:invitation_id>/cancel", invitations.cancel_invitation, name="cancel-invitation"),
    path("people/<uuid:user_id>/connection-link", invitations.new_connection_link, name="connection-link"),
    path("forgot-password", resets.ask_for_link, name="forgot-password"),
    path("reset-password", resets.choose_password, name="reset-password"),
]

urlpatterns = [
    path("private/invitations", api.InvitationsView.as_view()),
    path("private/invitations/<uuid:invitation_id>", api.InvitationView.as_view()),
    path("private/users/<uuid:user_id>/connection-link", api.ConnectionLinkView.as_view()),
    path("", include((pages, "identity"))),
]
