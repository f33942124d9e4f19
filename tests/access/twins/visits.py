"""Asks both twins the same questions as the member, and gives each on which their answers differ."""

import difflib
import io
import json
import re
import warnings
from dataclasses import dataclass
from functools import partial
from itertools import product
from random import Random
from urllib.parse import unquote

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from chatrooms.core.accounts.api_keys import create_api_key
from tests.access.twins.data import SIZES, UNRULED, WORDS, new_order, stored
from tests.access.twins.queries import Queries
from tests.access.twins.twin import Twin
from tests.isolation.routes import PARAMETER, routes
from tests.support.agents import call_tool
from tests.support.browser import session_client
from tests.support.cast import Bearer

ROOM = "/private/module/custom_tables/chatroom/<room>"
COMMANDS = ("Order", "Reprice", "Closed")
_QUERIES_A_TABLE = 4
_OF_THE_INSTALLATION = ("/healthz", "/metrics", "/openapi.json", "/docs")
_OBJECTS = {
    "chatroom_id": ["<room>"],
    "command_id": [f"<{name}>" for name in COMMANDS],
    "number": [1],
    "run_id": ["<own edit>", "<own command>", "<secret run>", "<closed run>", "<waiting run>"],
    "schedule_id": ["<schedule>"],
    "group_id": ["<Accounts group>"],
    "user_id": ["<rival>"],
    "actor_id": ["<workflow run>"],
    "view_id": ["<view>", "<closed view>", "<board>", "<grid>"],
    "dashboard_id": ["<dashboard>"],
    "tile_id": [f"<tile {place}>" for place in range(5)],
    "message_id": ["<comment>", "<secret comment>", "<secret reply>", "<shared answer>", "<closed answer>"],
    "attachment_id": ["<nothing>"],
    "client_id": ["web"],
    "approval_id": ["waiting"],
    "item_id": ["answer-near", "answer-closed", "card-1"],
    # These hold nothing of a table's records or of a command.
    **{name: ["<nothing>"] for name in ("tool_id", "trigger_id", "delivery_id", "key_id", "wait_id", "workflow_id")},
    **{
        name: ["<nothing>"]
        for name in ("department_id", "invitation_id", "endpoint_id", "form_id", "call_id", "grant_id")
    },
    **{name: ["nothing"] for name in ("name", "short_name", "form_token")},
    # A transfer is its starter's alone.
    "transfer_id": ["<nothing>"],
    "template_key": ["loans"],
    # The list of plans has all that one entry has.
    "plan_id": ["<nothing>"],
}
# Pages do not say what they read from the query, so each is given all of it.
_ALWAYS_ASKED = {"client_id": "tab", "chatroomId": "<room>", "labels": "true", "input": "customer"}
_DURATION = re.compile(r'<span class="muted small number">[\d.]+ s</span>')
"""A workflow's step shows one only if it was slow."""
_MAY_DIFFER = [
    (name, re.compile(pattern))
    for name, pattern in (
        ("time", r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*"),
        ("time", r"(?s)<time\b.*?</time>"),
        ("time, in words", r"[A-Z][a-z]+\.? \d\d?, \d{4}(, (noon|midnight|\d\d?(:\d\d)? [ap]\.m\.))?"),
        ("time", r'("timestamp":|id="step-)\d+'),
        ("version", r'version(":|=\\?"|" value="|\\":)\d+'),
        ("notification's id", r'"id":\d+,"chatroom_id"|name="newest" value="\d+'),
        ("tool call's id", r'"toolCallId":"[^"]+'),
        ("hash of what is shown, ids included", r'(?:layout|digest|frame)("?[:=] ?)"\w+'),
        ("hash of a group's value, which may be an id", r'data-group=\\?"\w+'),
        ("count of commits, which a slow moment raises", r'"stateVersion":\d+'),
        ("query, signed with ids", r"result=[\w.:-]+"),
        ("cursor, signed with ids", r'(cursor|"next)(": ?"|=)[^"&]+'),
        ("sorted by id", r'"table_ids":\[[^]]*'),
        ("token", r'csrf(middlewaretoken" value)?="\w+'),
        ("the address asked for", r'name="next" value="[^"]+'),
    )
]


@dataclass(frozen=True)
class Difference:
    question: str
    answers: tuple

    def __repr__(self):
        lines = [re.split(r"\n|(?<=},)|(?=<t[rd]\b)", answer) for answer in self.answers]
        changed = list(difflib.unified_diff(*lines, lineterm="", n=0))[2:12]
        return "\n".join([self.question[:400], *(line[:400] for line in changed)])


class Twins:
    def __init__(self, scenario):
        self.scenario = scenario
        self.rooms = [Twin(scenario, side) for side in (0, 1)]
        self.browsers = {room: session_client(room.member) for room in self.rooms}
        self.statuses = {}
        """What each route has answered."""

    def compare(self, question, ask):
        answers = tuple(comparable(room, ask(room)) for room in self.rooms)
        self.last_answer = answers[0]
        if answers[0] != answers[1]:
            yield Difference(question, answers)

    def reads(self, only):
        """Every GET route of the URL map whose name matches `only`."""
        for route in routes():
            if route.method == "GET" and route.pattern not in _OF_THE_INSTALLATION and re.search(only, route.short):
                yield from self._visit(route, Random(f"{self.scenario.seed} {route.short}"))

    def writes(self):
        """The member's own work. Later reads find it in the log."""
        dice, scenario = Random(self.scenario.seed), self.scenario
        hidden_id = {table: min(set(range(1, size + 1)) - scenario.view[table].keys()) for table, size in SIZES.items()}
        order_id, name = next(cell for cell in scenario.cells("Orders", hidden=False) if cell[1] == "Price")
        yield from self.send("PATCH", f"tables/<Orders>/records/{order_id}", {"values": {name: 77}}, "<own edit>")
        for table in SIZES:
            cells = [cell for cell in scenario.cells(table, hidden=True) if cell[1] in UNRULED[table]]
            for record_id, name in dice.sample(cells, 4):
                yield from self.send("PATCH", f"tables/<{table}>/records/{record_id}", {"values": {name: None}})
            yield from self.send("DELETE", f"tables/<{table}>/records/{hidden_id[table]}")
        for customer_id in (hidden_id["Customers"], min(scenario.view["Customers"])):
            yield from self.send("POST", "commands/<Order>/execute", {"inputs": {"customer": customer_id}})
        bulk = {"records": [{"values": {"Customer": hidden_id["Customers"]}}]}
        yield from self.send("POST", "tables/<Orders>/records/bulk", bulk)
        for table in SIZES:
            cells = [cell for cell in scenario.cells(table, hidden=True) if cell[1] in UNRULED[table]]
            changes = [{"id": record_id, "values": {name: None}} for record_id, name in dict(cells).items()]
            yield from self.send("PATCH", f"tables/<{table}>/records/bulk", {"records": changes})
            yield from self.send("POST", f"tables/<{table}>/records/bulk/delete", {"ids": [hidden_id[table]]})
        yield from self.send("POST", "tables/<Orders>/records", {"values": new_order(hidden_id["Customers"])})
        yield from self.send("POST", "commands/<Reprice>/execute", {"inputs": {}}, "<own command>")
        yield from self.send("POST", "commands/<Closed>/execute", {"inputs": {}})
        for run in ("<own edit>", "<secret run>"):
            yield from self.send("POST", f"runs/{run}/undo")
        names = {row["Name"] for side in scenario.sides for row in side["Customers"].values()} - {None}
        for word in dice.sample(sorted(names), 5):
            yield from self.send("POST", "commands/<Order>/execute", {"inputs": {"customer": {"key": word}}})
            yield from self._preview("Customers", f"Name\n{word}\n", key="Name")
            yield from self._preview("Orders", f"Item,Customer\nnew,{word}\n", columns='{"Customer": {"key": "Name"}}')

    def queries(self):
        """Each is asked by people with other rights first, so that their results are in the cache."""
        dice = Random(self.scenario.seed)
        asked = [query for table in SIZES for query in Queries(dice, table).whole_queries(_QUERIES_A_TABLE)]
        for query in [*asked, {"from": "Customers"}, {"from": "<Payroll>"}, {"from": "Larch"}, {"from": "Spruc"}]:
            body = {"query": query, "labels": True}
            for room in self.rooms:
                for person in (room.owner, room.rival):
                    person.post(room.spelled(f"{ROOM}/query"), room.spelled(body))
            for path, sent in (("query", body), ("query", body), ("query/export", {"query": query})):
                yield from self.send("POST", path, sent)
                self.statuses.setdefault(f"POST ROOM/{path}", set()).add(int(self.last_answer[:3]))

    def tools(self):
        """Every MCP tool that anyone in the room is offered."""
        arguments = {"Order": [{"customer": id_} for id_ in range(1, SIZES["Customers"] + 1, 2)]}
        calls = [("tools/list", {})] + [
            ("tools/call", {"name": f"<{name} tool>", "arguments": each})
            for name in COMMANDS
            for each in arguments.get(name, [{}])
        ]
        for method, params in calls:
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            yield from self.send("POST", "/mcp/chatroom/<room>", body)
        reads = [("describe-tables", {}), *(("search-records", {"text": text}) for text in "ae1")]
        for table in SIZES:
            reads += [("search-records", {"table": table, "text": "1"}), ("run-query", {"query": {"from": table}})]

        def read(room, name, arguments):
            key = Bearer(create_api_key(room.member.user, "Agent", scopes=["read"])[1])
            answer = _said(call_tool(room.cast, key, name, **arguments))
            room.member.user.api_keys.filter(name="Agent").delete()
            return answer

        for name, arguments in reads:
            yield from self.compare(f"MCP {name} {arguments}", partial(read, name=name, arguments=arguments))

    def send(self, method, path, body=None, run_name=None):
        def ask(room):
            address = room.spelled(path if path.startswith("/") else f"{ROOM}/{path}")
            headers = {"Accept": "application/json, text/event-stream"}
            response = room.member.request(method, address, room.spelled(body), headers)
            if run_name:
                assert response.status_code == 200, response.text
                room.ids[run_name] = response.get("X-Run-Id") or response.json()["run_id"]
            return _said(response)

        return self.compare(f"{method} {path} {body}", ask)

    def _preview(self, table, text, **options):
        def ask(room):
            fields = {"file": SimpleUploadedFile("new.csv", text.encode()), "preview": "true", **options}
            return _said(room.member.upload(room.spelled(f"{ROOM}/tables/<{table}>/import"), fields))

        return self.compare(f"import {text!r} into {table}", ask)

    def _visit(self, route, dice):
        takes_queries = None
        for place in self._places(route, dice):
            path = PARAMETER.sub(lambda found, place=place: str(place[found[1]]), route.pattern)
            yield from self._get(route, path, {})
            if self.last_answer.startswith("405"):
                return
            if self.last_answer.startswith("200"):
                takes_queries = self._takes_queries(route, path) if takes_queries is None else takes_queries
                for query in _queries(route, place, dice) if takes_queries else ():
                    yield from self._get(route, path, query)

    def _takes_queries(self, route, path):
        """A page does not say, so it is tried with a search that nothing matches."""
        if route.operation:
            return bool(route.operation.query and "search" in route.operation.query.model_fields)
        room = self.rooms[0]
        return comparable(room, self._answer(room, route, path, {"search": "unheard"})) != self.last_answer

    def _get(self, route, path, query):
        return self.compare(f"GET {path} {query}", lambda room: self._answer(room, route, path, query))

    def _answer(self, room, route, path, query):
        client = room.member if route.operation else self.browsers[room]
        query = {**_ALWAYS_ASKED, **query, "q": query.get("search", "")}
        response = client.get(room.spelled(path), room.spelled(query))
        assert response.status_code < 500, (path, query)
        self.statuses.setdefault(route.short, set()).add(response.status_code)
        return _said(response)

    def _places(self, route, dice):
        """Objects for the route's parameters. A parameter that is new fails here, until it is given its objects."""
        of_tables = route.parameters & {"table_id", "record_id", "column_id", "file_id"}
        objects = _OBJECTS | ({"run_id": _OBJECTS["actor_id"]} if "/workflows/" in route.pattern else {})
        names = sorted(route.parameters - of_tables)
        places = [dict(zip(names, each, strict=True)) for each in product(*(objects[name] for name in names))]
        within = self._in_tables(of_tables, dice) if of_tables else [{}]
        return [place | each for each in within for place in places]

    def _in_tables(self, names, dice):
        if "file_id" in names:
            ids = range(1, SIZES["Customers"] + 1)
            return [{"table_id": "<Customers>", "record_id": id_, "file_id": f"<file {id_}>"} for id_ in ids]
        places = [{"table_id": "<Payroll>", "record_id": 2, "column_id": "<Payroll.Pay>"}]
        for table, size in SIZES.items():
            seen = self.scenario.view[table]
            ids = [*dice.sample(list(seen), 2), *[id_ for id_ in range(1, size + 1) if id_ not in seen][:2]]
            columns = [*self.scenario.rules.left_out(table), {"Customers": "Parent", "Orders": "Customer"}[table]]
            for id_, name in product(ids if "record_id" in names else [0], columns if "column_id" in names else [0]):
                places.append({"table_id": f"<{table}>", "record_id": id_, "column_id": f"<{table}.{name}>"})
        return places


def comparable(room, answer):
    """Without what the two rooms may differ in: ids, versions and times."""
    for name, pattern in _MAY_DIFFER:
        answer = pattern.sub(f"({name})", answer)
    return room.named(_DURATION.sub("", answer))


def _queries(route, place, dice):
    table = place.get("table_id", "").strip("<>")
    if table not in SIZES or "column_id" in route.parameters:
        return [{"search": word} for word in (*dice.sample(WORDS, 2), "pay")]
    maker = Queries(dice, table)
    queries = [{"search": word} for word in dice.sample(WORDS, 2)] + [maker.random() for _ in range(_QUERIES_A_TABLE)]
    queries += [maker.failing_on_secrets(), {"format": "xlsx"}]
    return [query | _as_the_grid_asks(table, query, dice) for query in queries]


def _as_the_grid_asks(table, query, dice):
    if "order_by" not in query:
        return {}
    # Files are sorted by their ids.
    sorted_by, filtered = (f"<{table}.{dice.choice(stored(table)).replace('Files', 'Name')}>" for _ in range(2))
    asked = {"sort": dice.choice(["", "-"]) + sorted_by, "column": filtered, "op": "filled", "value": "", "limit": 3}
    return asked | {"group": filtered, "total": f"{sorted_by}-distinct"}


def _said(response):
    with warnings.catch_warnings(action="ignore"):  # About reading an event stream without an event loop.
        content = b"".join(response)
    if "spreadsheet" in response.get("Content-Type", ""):
        content = json.dumps(list(load_workbook(io.BytesIO(content)).active.values), default=str).encode()
    headers = {
        name: unquote(value) for name, value in response.items() if name.startswith(("Location", "HX-", "Content-D"))
    }
    return f"{response.status_code} {headers}\n{content.decode()}"
