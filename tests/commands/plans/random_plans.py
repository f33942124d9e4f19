"""Random plans for a room, as its file describes it. Most are sound, and some break what they leave alone."""

from itertools import count

from tests.support.tables import column

_VALUES = {
    "text": ["007", "12", "3", None],
    "integer": [1, 20, 300, None],
    "decimal": ["1.00", "25.00", None],
    "select": ["1", "2", None],
    "boolean": [True, False],
    "date": ["2026-03-01", None],
}
_CONVERSIONS = {"text": ["integer", "decimal"], "integer": ["text", "decimal"], "decimal": ["text"], "date": ["text"]}
_NUMBERS = count(1)


def fresh(word):
    return f"{word} {next(_NUMBERS)}"


class RandomPlan:
    """Each move takes a table of its own, so that one plan names nothing twice."""

    def __init__(self, dice, room):
        self.dice, self.room, self.plan = dice, room, {}
        self.free = dice.sample(room.get("tables", []), len(room.get("tables", [])))

    def of(self, moves, length):
        for move in self.dice.sample(moves, length):
            if move is RandomPlan.add_tables or self.free:
                move(self)
        for section in self.plan.values():
            self.dice.shuffle(section)
        return self.plan

    def put(self, section, entry):
        self.plan.setdefault(section, []).append(entry)

    def table(self):
        """It may be renamed too, and then the rest of the plan uses the new name."""
        table = self.free.pop()
        entry = {"name": fresh("Table"), "was": table["name"]} if self.dice.random() < 0.3 else {"name": table["name"]}
        self.put("tables", entry)
        return table, entry

    def plain(self, table):
        return [each for each in table["columns"] if each["type"] in _VALUES and each["name"] != "Key"]

    def new_column(self):
        kind = self.dice.choice(list(_VALUES))
        return column(fresh("Column"), kind, **({"options": ["1", "2"]} if kind == "select" else {}))

    def records(self, columns):
        plain = [each for each in columns if each["type"] in _VALUES and each["type"] != "select"]
        return [{each["name"]: self.dice.choice(_VALUES[each["type"]]) for each in plain} | {"Key": 1} for _ in "abc"]

    def add_tables(self):
        names = [fresh("Table"), fresh("Table")]
        for name, other in (names, names[::-1]):
            columns = [column("Key", "integer"), *(self.new_column() for _ in "abc")]
            columns += [column("Link", "link", table=other), column("Twice", "computed", expression="$row.Key * 2")]
            records = [record | {"Link": 2} for record in self.records(columns)]
            self.put("tables", {"name": name, "columns": columns, "records": records})

    def add_column(self):
        self.table()[1]["columns"] = [self.new_column() | {"position": self.dice.randrange(3)}]

    def fill_column(self):
        entry, name = self.table()[1], fresh("Filled")
        entry["columns"] = [column(name, "integer", required=True, default=0)]
        self.put("run", {"kind": "update", "table": entry["name"], "where": "true", "values": {name: "$row.id"}})

    def rename_columns(self):
        table, entry = self.table()
        olds = [each["name"] for each in self.plain(table)][:2]
        news = olds[::-1] if self.dice.random() < 0.5 else [fresh("Column") for _ in olds]
        entry["columns"] = [{"name": new, "was": old} for old, new in zip(olds, news, strict=True)]

    def convert_column(self):
        table, entry = self.table()
        for each in self.plain(table):
            if each["type"] in _CONVERSIONS:
                entry["columns"] = [column(each["name"], self.dice.choice(_CONVERSIONS[each["type"]]))]
            elif each["type"] == "select":
                entry["columns"] = [{"name": each["name"], "rename_options": dict.fromkeys(each["options"], "1")}]

    def remove_column(self):
        table, entry = self.table()
        entry["columns"] = [
            {"name": self.dice.choice(table["columns"][1:] or table["columns"])["name"], "remove": True}
        ]

    def remove_tables(self):
        table = self.free.pop()
        linked = [each for each in self.free if each["name"] in [c.get("table") for c in table["columns"]]]
        for each in [table, *linked]:
            self.put("tables", {"name": each["name"], "remove": True})
        self.free = [each for each in self.free if each not in linked]

    def write(self):
        table, entry = self.table()
        entry["records"] = self.records(table["columns"])
        self.put("run", {"kind": "delete", "table": entry["name"], "where": "$row.id = 3"})

    def set_rules(self):
        table, entry = self.table()
        self.put("groups", {"name": (group := fresh("Group")), "members": ["<user:$me>"]})
        entry["member_access"] = self.dice.choice(["none", "read", "write"])
        entry["access"] = None if "access" in table else {"read": f"in_group('{group}') or $row.Key > 1"}
        entry["approval"] = None if "approval" in table else {"approvers": ["<user:$me>"], "when": "$row.Key > 9"}

    def add_behaviour(self):
        entry, name = self.table()[1], fresh("Command")
        steps = [{"kind": "insert", "table": entry["name"], "values": {"Key": "1"}}]
        self.put("commands", {"name": name, "visibility": "chatroom", "steps": steps})
        self.put("commands", {"name": fresh("Caller"), "steps": [{"kind": "call", "command": name}]})
        self.put("schedules", {"command": name, "cron": "0 0 29 2 *"})
        self.put("views", {"name": (view := fresh("View")), "query": {"from": entry["name"]}})
        self.put("dashboards", {"name": fresh("Dashboard"), "tiles": [{"view": view}, {"command": name}]})
        actions = [{"command": name}]
        entry["triggers"] = [{"name": fresh("Trigger"), "on": "updated", "when": "$row.Key > 9", "actions": actions}]

    def rename_others(self):
        for section in ("commands", "groups", "views", "dashboards"):
            for each in self.room.get(section, [])[:1]:
                self.put(section, {"name": fresh("Renamed"), "was": each["name"]})
        table, entry = self.table()
        entry["triggers"] = [{"name": fresh("Trigger"), "was": each["name"]} for each in table.get("triggers", [])]

    def remove_behaviour(self):
        if self.plan.keys() <= {"tables", "run"}:
            for section in ("commands", "views", "dashboards"):
                self.plan[section] = [{"name": each["name"], "remove": True} for each in self.room.get(section, [])]
            self.plan["schedules"] = [{"command": s["command"], "remove": True} for s in self.room.get("schedules", [])]
            while self.free:
                table, entry = self.table()
                entry["triggers"] = [{"name": each["name"], "remove": True} for each in table.get("triggers", [])]


RESHAPING = [
    *(RandomPlan.add_tables, RandomPlan.add_column, RandomPlan.rename_columns, RandomPlan.rename_others),
    *(RandomPlan.remove_column, RandomPlan.remove_tables, RandomPlan.set_rules),
    *(RandomPlan.add_behaviour, RandomPlan.remove_behaviour),
]
WRITING = [RandomPlan.fill_column, RandomPlan.write]
