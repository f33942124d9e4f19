"""`command-composer up` as an operator runs it, and its API as an integrator calls it. Nothing here loads Django."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import psutil

from config.local.process import Process

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = [sys.executable, str(PROJECT / "manage.py")]
EXAMPLES = PROJECT / "tests" / "examples"
PASSWORD = "a test password"


def wait_for(condition, seconds=30):
    """Poll until the condition gives a true value, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def example(name):
    return json.loads((EXAMPLES / name).read_text())


def clean_environment(**extra):
    """This process's variables without those that point at the test suite's own services."""
    ours = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "COMPOSER_", "DJANGO_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours) or "CACHE" in name}
    return {**kept, "COMPOSER_ROOT_PASSWORD": PASSWORD, **extra}


def program(*arguments, **variables):
    return subprocess.run([*PROGRAM, *arguments], env=clean_environment(**variables), capture_output=True, text=True)


def refusal_of(*arguments, program=PROGRAM, **environment):
    """The one line with which the program gives up."""
    command = [*program, *map(str, arguments)]
    result = subprocess.run(command, env=clean_environment(**environment), capture_output=True, text=True)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


class Up(Process):
    def __init__(self, folder, *arguments, program=PROGRAM, **environment):
        self.data = folder / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = clean_environment(COMPOSER_DATA_DIR=str(self.data), **environment)
        command = [*program, "up", "--port", str(self.port), *arguments]
        super().__init__("up", command, folder / "up.log", env=self.environment, cwd=folder)

    def start(self):
        self.log.unlink(missing_ok=True)
        super().start()
        self.wait_until(lambda: "is ready at" in self.log.read_text(), seconds=300)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            print(self.log.read_text())
            raise
        return self

    def __exit__(self, *exception):
        self.stop(100)

    @property
    def addresses(self):
        return dict(line.split("=", 1) for line in (self.data / "services.env").read_text().splitlines())

    def family(self):
        parent = psutil.Process(self.child.pid)
        return [parent, *parent.children(recursive=True)]

    def part(self, name):
        """The running child that is `postgres`, `valkey`, `web` or `worker`, if any."""
        for child in psutil.Process(self.child.pid).children():
            try:
                if name in child.cmdline() or (child.name().startswith(name) and child.cmdline()):
                    return child
            except psutil.Error:
                continue
        return None

    def healthy(self):
        try:
            # Loading certificates, which plain HTTP never uses, would be most of the cost of asking.
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).status_code == 200
        except httpx.TransportError:
            return False


class Api:
    """A signed-in client. `call` insists on success and gives the JSON."""

    def __init__(self, url, username="root", password=PASSWORD, **options):
        self.url, self.username, self.options = url, username, options
        self.http = httpx.Client(base_url=url, timeout=600, trust_env=False, **options)
        self.token = self.post("/public/auth/token", {"username": username, "password": password})["access"]
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text[:1000]}"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params or None)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None):
        return self.call("PUT", path, body)

    def new_user(self, company_id=None, role="company_manager"):
        """As the operator: a signed-in user, in a new company unless one is given."""
        company_id = company_id or self.post("/root/companies", {"name": "Company"})["id"]
        username = f"user-{uuid.uuid4().hex[:8]}"
        made = self.post(
            "/root/users", {"company_id": company_id, "username": username, "password": PASSWORD, "role": role}
        )
        user = Api(self.url, username, **self.options)
        user.id, user.company_id = made["id"], company_id
        return user


class Room:
    """A chatroom over REST: a new one, or an existing one by id."""

    def __init__(self, api, room_id=None):
        self.api = api
        self.id = room_id or api.post("/private/chatrooms", {"name": "Room"})["id"]
        self.url = f"/private/module/custom_tables/chatroom/{self.id}"
        self.tables = {table["name"]: table["id"] for table in api.get(f"{self.url}/tables")["items"]}

    def table_url(self, name):
        return f"{self.url}/tables/{self.tables[name]}"

    def add_table(self, spec):
        self.tables[spec["name"]] = self.api.post(f"{self.url}/tables", spec)["id"]

    def insert(self, table, rows):
        body = {"records": [{"values": values} for values in rows]}
        return self.api.post(f"{self.table_url(table)}/records/bulk", body)["items"]

    def listing(self, path, **query):
        while query.get("cursor", "") is not None:
            page = self.api.get(path, **query)
            yield from page["items"]
            query["cursor"] = page["next_cursor"]

    def records(self, table, **query):
        items = self.listing(f"{self.table_url(table)}/records", **{"limit": 1000, **query})
        return [{"id": item["id"], **item["values"]} for item in items]

    def add_command(self, request):
        return self.api.post(f"{self.url}/commands", request)

    def open_shop(self, products, stock):
        """The tables and command of the place-order example, with products S1, S2, ..."""
        for spec in example("place-order.tables.json"):
            self.add_table(spec)
        self.insert("Products", [{"SKU": f"S{n + 1}", "Stock": stock, "Unit price": "9.99"} for n in range(products)])
        return self.add_command(example("place-order.json"))
