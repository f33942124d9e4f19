import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Chatroom


def new_user(**fields):
    return {"username": f"user-{uuid.uuid4().hex[:8]}", "password": "a long password", **fields}


def test_an_operator_sets_up_a_company_whose_user_signs_in(cast):
    company = cast.root.post("/root/companies", {"name": "New", "time_zone": "Asia/Taipei"}).json()["id"]
    department = cast.root.post("/root/departments", {"company_id": company, "name": "Stores"}).json()["id"]
    user = new_user(company_id=company, department_id=department, role="department_manager")
    assert cast.root.post("/root/users", user).status_code == 201
    assert cast.root.post("/root/users", user).json()["detail"]["error"] == "name_conflict"
    credentials = {"username": user["username"], "password": user["password"]}
    assert set(cast.anonymous.post("/public/auth/token", credentials).json()) == {"access", "refresh"}


@pytest.mark.parametrize("zone", ["Taipei", "../etc/passwd", "", "Asia"])
def test_an_unknown_time_zone_is_refused(cast, zone):
    response = cast.root.post("/root/companies", {"name": "New", "time_zone": zone})
    assert (response.status_code, response.json()["detail"]["errors"][0]["path"]) == (422, "time_zone")


def test_only_a_company_manager_adds_and_changes_its_users(cast):
    assert cast.owner.post("/private/users", new_user()).status_code == 403
    assert cast.owner.patch(f"/private/users/{cast.owner.id}", {"role": "company_manager"}).status_code == 403
    assert cast.outsider.patch(f"/private/users/{cast.owner.id}", {"is_active": False}).status_code == 404
    assert cast.outsider.post("/private/users", new_user(department_id=cast.department.id)).status_code == 404
    assert cast.manager.post("/private/users", new_user()).json()["company_id"] == str(cast.company.id)


def test_of_two_requests_for_one_username_one_is_refused(cast, server):
    user, client = new_user(), cast.manager.http(server)
    with ThreadPoolExecutor(2) as clicks:
        answers = list(clicks.map(lambda _: client.post("/private/users", json=user), range(2)))
    assert sorted(answer.status_code for answer in answers) == [201, 409]


def test_a_manager_cannot_take_over_an_operator_in_the_company(cast):
    operator = cast.person("operator", is_superuser=True)
    assert cast.manager.patch(f"/private/users/{operator.id}", {"password": "now it is mine"}).status_code == 404


def test_notifications_are_read_and_go_with_the_room(cast):
    notify([cast.member.id], cast.room.id, "notify", "Stock is low")
    cast.member.post("/private/notifications/read")
    (item,) = cast.member.get("/private/notifications").json()["items"]
    assert item["message"] == "Stock is low" and item["read_at"]
    cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}")
    assert cast.member.get("/private/notifications").json()["items"] == []


@pytest.fixture
def operator(cast):
    client = Client()
    client.force_login(cast.root.user)
    return client


def test_every_admin_list_and_form_opens(operator):
    for model in admin.site._registry:
        prefix = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert operator.get(reverse(f"{prefix}_changelist"), follow=True).status_code == 200, prefix
        if model._meta.app_label == "core" and model._meta.model_name != "apikey":
            assert operator.get(reverse(f"{prefix}_add")).status_code == 200, prefix
            assert operator.get(reverse(f"{prefix}_change", args=[model.objects.first().pk])).status_code == 200


def test_the_admin_adds_a_user_and_brings_a_room_back(cast, operator):
    user = new_user()
    form = {"password1": user["password"], "password2": user["password"], "company": cast.company.id, "role": "member"}
    operator.post("/admin/core/user/add/", {**user, **form})
    assert cast.company.users.filter(username=user["username"]).exists()
    cast.owner.delete(f"/private/chatrooms/{cast.room.id}")
    operator.post("/admin/core/chatroom/", {"action": "restore", "_selected_action": [cast.room.id]})
    assert Chatroom.objects.get(id=cast.room.id).deleted_at is None
