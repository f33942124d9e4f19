"""Clients for the composer's routes and socket, and a small shop to compose for."""

import json
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.model import calls
from tests.support.program import example

APPROVE = {"decision": "approve"}
ORDER = {"customer": "Ann", "lines": [{"sku": "A1", "qty": 2}]}


def created(response):
    assert response.status_code == 201, response.text
    return response.json()


def make_table(person, name, *columns, **settings):
    spec = {"name": name, "columns": list(columns) or [{"name": "Text", "type": "text"}], **settings}
    return created(person.post(f"{person.cast.url}/tables", spec))


def make_shop(cast):
    """The tables of the place-order example, by name, with 10 in stock of the product A1."""
    specs = example("place-order.tables.json")
    tables = {spec["name"]: created(cast.owner.post(f"{cast.url}/tables", spec)) for spec in specs}
    values = {"SKU": "A1", "Stock": 10, "Unit price": "2.50"}
    created(cast.owner.post(f"{cast.url}/tables/{tables['Products']['id']}/records", {"values": values}))
    return tables


def restock(name="Restock", **definition):
    inputs = [{"name": "sku", "type": "text"}, {"name": "qty", "type": "integer"}]
    step = {
        "kind": "update",
        "table": "Products",
        "where": "$row.SKU = $input.sku",
        "values": {"Stock": "$row.Stock + $input.qty"},
    }
    definition = {"version": 2, "inputs": inputs, "steps": [step], **definition}
    return {"name": name, "visibility": "chatroom", "agent_enabled": False, "definition": definition}


def to_card(command, inputs=None, **options):
    """The one reply that takes a request to the approval card."""
    preview = [] if inputs is None else [("preview_example", {"inputs": inputs})]
    return calls(("write_draft", {"command": command}), *preview, ("save_command", {}), **options)


def tool_results(request):
    return [json.loads(message["content"]) for message in request["messages"] if message["role"] == "tool"]


def assert_each_call_has_one_result(request):
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    assert not waiting


class Chat:
    """One thread, over REST."""

    def __init__(self, person, model=None, client_id="tab-1"):
        self.person = person
        self.model = model
        self.client_id = client_id
        self.url = f"{person.cast.url}/commands/composer"

    def post(self, **body):
        return self.person.post(f"{self.url}/chat", {"client_id": self.client_id, **body})

    def start(self, message=None, **body):
        response = self.post(message=message, **body)
        assert response.status_code == 202, response.text
        return response.json()

    def request(self, method, route, **params):
        return self.person.request(method, f"{self.url}/{route}", params={"client_id": self.client_id, **params})

    def turn(self, **params):
        return self.request("GET", "turn", **params).json()

    def wait(self, handle):
        return self.person.get(f"{handle['poll_path']}&wait_seconds=60").json()

    def result(self, handle):
        status = self.wait(handle)
        assert status["state"] == "done", status
        return status["result"]

    def say(self, message, *replies):
        if replies:
            self.model.script(*replies)
        return self.result(self.start(message))

    def approve(self):
        return self.result(self.start(resume=APPROVE))

    def use(self, *tool_calls):
        """Have the model make these calls in one reply. Returns what it read back."""
        assert self.say("Go on.", calls(*tool_calls), "Done.")["status"] == "answered"
        return tool_results(self.model.requests[-1])[-len(tool_calls) :]

    def history(self):
        return self.request("GET", "history").json()

    def commands(self):
        return self.person.get(f"{self.person.cast.url}/commands").json()["items"]


def signature_of(person, **body):
    return person.post(f"/private/get_signature/{person.cast.room.id}", body).json()["signature"]


class Socket:
    def __init__(self, server, headers=None, **query):
        url = f"{server.ws_url}/ws/custom-tables/composer?{urlencode(query)}"
        opening = connect(url, additional_headers=headers, proxy=None, ping_interval=None, max_size=None)
        self.connection = opening.__enter__()

    def send(self, **frame):
        self.connection.send(json.dumps(frame))

    def receive(self):
        return json.loads(self.connection.recv(timeout=40))

    def ask(self, **frame):
        self.send(**frame)
        return self.receive()

    def until(self, event):
        frames = [self.receive()]
        while frames[-1]["event"] != event:
            frames.append(self.receive())
        return frames

    def until_closed(self):
        """The remaining frames, and the close code."""
        frames = []
        try:
            while True:
                frames.append(self.receive())
        except ConnectionClosed as closed:
            return frames, closed.rcvd.code
