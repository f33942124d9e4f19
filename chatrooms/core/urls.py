from django.urls import path

from chatrooms.core.api import credentials, departments, members, notifications, people, rooms

urlpatterns = [
    path("public/auth/token", credentials.TokenView.as_view()),
    path("public/auth/refresh", credentials.RefreshView.as_view()),
    path("private/api-keys", credentials.ApiKeysView.as_view()),
    path("private/api-keys/<uuid:key_id>", credentials.ApiKeyView.as_view()),
    path("private/get_signature/<uuid:chatroom_id>", credentials.SignatureView.as_view()),
    path("private/me", people.MeView.as_view()),
    path("private/users", people.UsersView.as_view()),
    path("private/users/<uuid:user_id>", people.UserView.as_view()),
    path("private/departments", people.DepartmentsView.as_view()),
    path("private/departments/<uuid:department_id>", departments.DepartmentView.as_view()),
    path("private/chatrooms", rooms.ChatroomsView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>", rooms.ChatroomView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/members", members.MembersView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/members/<uuid:user_id>", members.MemberView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/members/<uuid:user_id>/owned", members.OwnedView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/members/<uuid:user_id>/hand-on", members.HandOnView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/owners/<uuid:user_id>", members.OwnerView.as_view()),
    path("private/chatrooms/<uuid:chatroom_id>/access", members.AccessView.as_view()),
    path("private/notifications", notifications.NotificationsView.as_view()),
    path("private/notifications/read", notifications.NotificationsReadView.as_view()),
    path("root/companies", people.RootCompaniesView.as_view()),
    path("root/departments", people.RootDepartmentsView.as_view()),
    path("root/users", people.RootUsersView.as_view()),
]
