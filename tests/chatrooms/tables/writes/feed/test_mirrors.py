"""Whatever is written, and however transactions interleave, a mirror equals what its owner can read."""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from random import Random

import pytest

from chatrooms.tables.writes.edits import bulk
from chatrooms.tables.writes.feed import following
from tests.access.sales import set_rules
from tests.chatrooms.tables.transfer.desk import Desk
from tests.chatrooms.tables.writes.feed.following import Follower, Lane
from tests.support.definitions import command, step
from tests.support.mirror import Mirror
from tests.support.tables import Sheet, column, ok, refused

STEPS = 110
# Tables that share no lock, so that each set can have a transaction open.
APART = (("Customers", "Orders"), ("Notes",), ("Flags",))
RULES = {
    "Customers": [
        {"read": "$row.Rep = $user or in_group('Accounts')"},
        {"read": "$row.N > 0", "columns": {"Rep": {"read": "in_group('Accounts')"}}},
    ],
    "Orders": [
        {"read": "$row.Customer.Rep = $user"},
        {"columns": {"Secret": {"read": "$row.Customer.N * 2 > 2"}}},
        {"read": "$row.N != 1", "columns": {"Secret": {"read": "false"}}},
    ],
    "Notes": [
        {"read": "not is_empty(lookup('Flags', 'N', $row.N))"},
        {"read": "$row.Parent.N != 1"},
        {"columns": {"Secret": {"read": "$row.N > 1"}}},
    ],
    "Flags": [{}, {"read": "$row.Secret < 50"}],
}


class Room:
    def __init__(self, cast, dice):
        self.cast, self.dice = cast, dice
        numbers = [column("N", "integer"), column("Secret", "integer")]
        more = {
            "Customers": [column("Rep", "user")],
            "Orders": [column("Customer", "link", table="Customers")],
            "Notes": [column("Parent", "link", table="Notes")],
            "Flags": [],
        }
        self.sheets = {name: Sheet(cast, name, numbers + columns) for name, columns in more.items()}
        self.people = [str(cast.member.id), str(cast.owner.id)]
        self.group = ok(cast.owner.post(f"{cast.url}/groups", {"name": "Accounts", "user_ids": []}), 201)["id"]
        self.runs = {name: [] for name in self.sheets}
        sale = command(
            step("insert", "new", table="Customers", values={"N": "2", "Rep": f"'{cast.member.id}'"}),
            step("insert", table="Orders", values={"Customer": "$new", "N": "2"}),
            step("update", table="Orders", where="$row.N = 3", values={"Secret": "7"}, optional=True),
        )
        self.sale = ok(cast.owner.post(f"{cast.url}/commands", sale), 201)["execute_path"]
        for name in self.sheets:
            self.set_rules(name)

    def set_rules(self, name):
        ok(set_rules(self.sheets[name], **self.dice.choice(RULES[name])))

    def change_structure(self):
        if self.dice.random() < 0.7:
            self.set_rules(self.dice.choice(list(RULES)))
        else:
            members = {"user_ids": self.dice.sample(self.people, 1)}
            ok(self.cast.owner.patch(f"{self.cast.url}/groups/{self.group}", members))

    def values(self, name):
        values = {"N": self.dice.randrange(4), "Secret": self.dice.randrange(100)}
        if name == "Customers":
            values["Rep"] = self.dice.choice(self.people)
        elif name != "Flags":
            link, target = ("Customer", "Customers") if name == "Orders" else ("Parent", "Notes")
            values[link] = self.dice.choice([None, *self.sheets[target].records()])
        return values

    def write(self, name):
        """The kind of write, or None if it was refused, as deleting a linked record is."""
        sheet, dice = self.sheets[name], self.dice
        ids = list(sheet.records())
        kind = dice.choice(["insert", "update", "update", "delete", "import", "undo", "command"]) if ids else "insert"
        if kind == "update":
            response = sheet.patch(dice.choice(ids), dict([dice.choice(list(self.values(name).items()))]))
        elif kind == "delete":
            response = sheet.delete(dice.choice(ids))
        elif kind == "import":
            lines = [f"{dice.randrange(4)},{dice.randrange(100)}" for _ in range(dice.randint(4, 7))]
            response = Desk(self.cast).send("\n".join(["N,Secret", *lines]), {"id": sheet.id})
        elif kind == "undo" and self.runs[name]:
            response = self.cast.owner.post(f"{self.cast.url}/runs/{dice.choice(self.runs[name][-2:])}/undo")
        elif kind == "command" and name in APART[0]:
            response = self.cast.owner.post(self.sale, {"inputs": {}})
        else:
            kind, response = "insert", sheet.write(self.values(name))
        assert response.status_code in (200, 201, 204, 404, 409), response.content
        if response.status_code >= 400:
            return None
        self.runs[name].append(response.get("X-Run-Id") or response.json()["run_id"])
        return kind

    def read(self, person):
        listed = {name: ok(sheet.list(person, limit=1000))["items"] for name, sheet in self.sheets.items()}
        return {name: {item["id"]: item["values"] for item in items} for name, items in listed.items()}


class Client:
    def __init__(self, room, person):
        self.room, self.person, self.follower = room, person, Follower(room.cast, person)
        self.mirror, self.counts = Mirror(), Counter()

    def take_page(self, limit):
        """Whether there may be more."""
        response = self.follower.ask(limit)
        if response.status_code == 410:
            refused(response, 410, "cursor_expired")
            self.counts["expired"] += 1
            self.start_again()
            return False
        items = ok(response)["items"]
        self.mirror.apply(items)
        self.counts["items"] += len(items)
        assert self.mirror.faults == []
        return len(items) == limit

    def start_again(self):
        self.follower.start_now()
        self.mirror.tables.update(self.room.read(self.person))

    def check(self):
        while self.take_page(7):
            pass
        assert list(self.mirror.differences(self.room.read(self.person))) == []


@pytest.mark.parametrize("seed", [1, 2])
def test_a_mirror_equals_what_the_person_can_read(cast, monkeypatch, seed):
    monkeypatch.setattr(bulk, "_ROWS_LOGGED_IN_FULL", 3)
    monkeypatch.setattr(following, "FIRST_STRETCH", 3)
    dice, done = Random(seed), Counter()
    room = Room(cast, dice)
    owner, member = clients = [Client(room, person) for person in (cast.owner, cast.member)]
    with ExitStack() as stack:
        lanes = [stack.enter_context(Lane()) for _ in APART]

        def end_all():
            for lane in lanes:
                if lane.transaction:
                    lane.end()
            for client in clients:
                client.check()

        for number in range(1, STEPS + 1):
            lane, names = dice.choice(list(zip(lanes, APART, strict=True)))
            if not lane.transaction and dice.random() < 0.3:
                lane.begin()
            done[lane.do(partial(room.write, dice.choice(names)))] += 1
            if lane.transaction and dice.random() < 0.4:
                lane.end(commit=dice.random() < 0.8)
            for client in clients:
                if (draw := dice.random()) < 0.1:
                    client.check()
                elif draw < 0.5:
                    client.take_page(dice.randint(1, 4))
            if number % 30 == 0:
                end_all()
                room.change_structure()
                for client in clients:
                    client.check()
        end_all()
    assert done.keys() >= {"insert", "update", "delete", "import", "undo"}
    assert owner.counts["expired"] <= STEPS // 30
    assert member.counts["items"] > member.counts["expired"]
