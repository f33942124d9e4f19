"""The people that every test starts with."""

import uuid
from functools import cache, cached_property

import httpx
from django.contrib.auth.hashers import make_password
from django.test import Client

from chatrooms.core import json
from chatrooms.core.auth.credentials import issue_tokens
from chatrooms.core.models import Company, Department, Membership, User
from chatrooms.core.permissions import room_access
from chatrooms.core.rooms.chatrooms import create_room

PASSWORD = "a test password"


@cache
def _password_hash():
    return make_password(PASSWORD)


class Bearer:
    """Calls the API in this process, with a token or with none."""

    def __init__(self, token=None):
        self.token = token

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def request(self, method, path, body=None, headers=None, params=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {**self.headers, **(headers or {})}
        return Client().generic(method, path, data, "application/json", headers=headers, query_params=params)

    def get(self, path, params=None, **options):
        return self.request("GET", path, params=params, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.request("PUT", path, json, **options)

    def patch(self, path, json=None, **options):
        return self.request("PATCH", path, json, **options)

    def delete(self, path, json=None, **options):
        return self.request("DELETE", path, json, **options)

    def upload(self, path, fields):
        """A multipart POST; a file among the fields is a `SimpleUploadedFile`."""
        return Client().post(path, fields, headers=self.headers)

    def http(self, server):
        """An httpx client for a real server."""
        return httpx.Client(base_url=server.url, headers=self.headers, timeout=70, trust_env=False)


class Person(Bearer):
    password = PASSWORD

    def __init__(self, cast, label, **fields):
        self.cast = cast
        self.user = User.objects.create(username=f"{label}-{uuid.uuid4().hex[:8]}", password=_password_hash(), **fields)
        self.id = self.user.id
        self.username = self.user.username
        super().__init__(issue_tokens(self.user)["access"])

    @property
    def access(self):
        return room_access(self.id, self.cast.room.id)

    def api_key(self, **limits):
        return Bearer(self.post("/private/api-keys", {"name": "key", **limits}).json()["key"])


class Cast:
    """A new company with one chatroom. People other than its owner are made when first named."""

    def __init__(self, time_zone="UTC"):
        self.company = Company.objects.create(name="Company", time_zone=time_zone)
        self.department = Department.objects.create(company=self.company, name="Sales")
        self.owner = self.person("owner")
        self.room = create_room(self.owner.user, "Shop", self.department.id)
        self.url = f"/private/module/custom_tables/chatroom/{self.room.id}"
        self.anonymous = Bearer()

    def person(self, label, joined=False, **fields):
        person = Person(self, label, **{"company": self.company, **fields})
        if joined:
            Membership.objects.create(chatroom=self.room, user=person.user)
        return person

    @cached_property
    def member(self):
        return self.person("member", joined=True)

    @cached_property
    def manager(self):
        return self.person("manager", role="company_manager")

    @cached_property
    def department_manager(self):
        return self.person("head", role="department_manager", department=self.department)

    @cached_property
    def colleague(self):
        return self.person("colleague")

    @cached_property
    def outsider(self):
        return self.person("outsider", company=Company.objects.create(name="Other"), role="company_manager")

    @cached_property
    def root(self):
        return self.person("root", company=None, is_superuser=True, is_staff=True)
