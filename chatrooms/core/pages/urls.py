from django.conf import settings
from django.urls import path
from django.views.generic import RedirectView

from chatrooms.core.pages import (
    account,
    departments,
    lifetime_setup,
    mail_setup,
    members,
    navigation,
    people,
    rooms,
    setup,
    sign_in,
    viewing,
)

ROOM = "rooms/<uuid:chatroom_id>"

app_name = "pages"
urlpatterns = [
    path("", rooms.home, name="home"),
    path("favicon.ico", RedirectView.as_view(url=f"{settings.STATIC_URL}ui/favicon.svg")),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
    path("preferences", sign_in.preferences, name="preferences"),
    path("setup", setup.setup, name="setup"),
    path("setup/company", setup.new_company, name="new-company"),
    path("setup/mail", mail_setup.test_mail, name="test-mail"),
    path("setup/lifetimes", lifetime_setup.choose_lifetimes, name="lifetimes"),
    path("account", account.account, name="account"),
    path("account/email", account.change_email, name="email"),
    path("account/password", account.change_password, name="password"),
    path("account/token", account.new_token, name="new-token"),
    path("account/keys", account.new_api_key, name="new-key"),
    path("account/keys/<uuid:key_id>/revoke", account.revoke_api_key, name="revoke-key"),
    path("people", people.people_list, name="people"),
    path("people/new", people.new_person, name="new-person"),
    path("people/<uuid:user_id>", people.edit_person, name="person"),
    path("people/<uuid:user_id>/left-behind", members.left_behind, name="left-behind"),
    path("departments", departments.department_list, name="departments"),
    path("departments/new", departments.new_department, name="new-department"),
    path("departments/<uuid:department_id>/rename", departments.rename_department, name="rename-department"),
    path("departments/<uuid:department_id>/delete", departments.delete_department, name="delete-department"),
    path("sidebar/links", navigation.home_links, name="home-links"),
    path("rooms", rooms.room_list, name="rooms"),
    path("rooms/new", rooms.new_room, name="new-room"),
    path(f"{ROOM}/members", members.member_list, name="members"),
    path(f"{ROOM}/members/choices", members.possible_members, name="possible-members"),
    path(f"{ROOM}/members/<uuid:user_id>/remove", members.remove_member, name="remove-member"),
    path(f"{ROOM}/members/<uuid:user_id>/owner", members.set_owner, name="set-owner"),
    path(f"{ROOM}/members/<uuid:user_id>/hand-on", members.hand_on, name="hand-on"),
    path(f"{ROOM}/members/<uuid:user_id>/heirs", members.possible_heirs, name="possible-heirs"),
    path(f"{ROOM}/people", viewing.people_in_room, name="people-in-room"),
    path(f"{ROOM}/view-as", viewing.start, name="view-as"),
    path(f"{ROOM}/view-as/stop", viewing.stop, name="stop-viewing"),
    path(f"{ROOM}/rename", rooms.rename_room, name="rename-room"),
    path(f"{ROOM}/delete", rooms.delete_room, name="delete-room"),
    path(f"{ROOM}/sidebar", navigation.sidebar_sections, name="sidebar"),
    path(f"{ROOM}/sidebar/links", navigation.sidebar_links, name="sidebar-links"),
    path(f"{ROOM}/jump", navigation.jump, name="jump"),
]
