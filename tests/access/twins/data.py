"""Random rules and records, with what a member sees of them worked out in Python, apart from the product."""

from copy import deepcopy
from dataclasses import dataclass
from random import Random

from tests.support.tables import column

MEMBER, RIVAL = "<member>", "<rival>"
WORDS = ("amber", "birch", "cedar", "delta", "ember")
HUGE = 10**9
"""Only ever in a hidden place."""
HIDDEN = object()
SIZES = {"Customers": 8, "Orders": 12}
LINKS = {"Parent": "Customers", "Customer": "Customers"}
COLUMNS = {
    "Customers": [
        column("Name"),
        column("Number", "autonumber", prefix="C2"),
        column("Rep", "user"),
        column("Region", "select", options=["north", "south"]),
        column("Credit", "integer"),
        column("Tags", "multi_select", options=list(WORDS)),
        column("Files", "attachment"),
        column("Parent", "link", table="Customers"),
    ],
    "Orders": [
        column("Item"),
        column("Customer", "link", table="Customers"),
        column("Taker", "user"),
        column("Open", "boolean"),
        column("Price", "integer"),
        column("Cost", "decimal"),
        column("Due", "date"),
    ],
}
_OF_ORDERS = {"table": "Orders", "link": "Customer"}
COMPUTED = {
    "Customers": [
        column("Sales", "computed", rollup={**_OF_ORDERS, "function": "sum", "column": "Price"}),
        column("Placed", "computed", rollup={**_OF_ORDERS, "function": "count"}),
    ],
    "Orders": [
        column("Margin", "computed", expression="$row.Price - $row.Cost"),
        column("Buyer", "computed", expression="upper($row.Customer.Name)"),
        column("Head", "computed", expression="$row.Customer.Parent"),
    ],
}
UNRULED = {"Customers": ("Name", "Credit", "Tags"), "Orders": ("Item", "Price", "Cost", "Due")}
"""No rule reads these, so changing them changes nobody's rights."""


def _customer(row, data, link):
    return data["Customers"].get(row[link]) or {"Rep": None, "Region": None}


# The member is in the group Sales, and not in Accounts.
_BY_ROW = {
    "Customers": {
        "$row.Rep = $user": lambda row, data: row["Rep"] == MEMBER,
        "$row.Rep.name = $user.name or in_group('Accounts')": lambda row, data: row["Rep"] == MEMBER,
        "in_group('Sales') and $row.Region != 'south'": lambda row, data: row["Region"] != "south",
        "if(in_group('Accounts'), true, len($row.Region & '!') > 1)": lambda row, data: bool(row["Region"]),
        "$row.Rep = $user or $row.Parent.Rep = $user": lambda row, data: (
            MEMBER in (row["Rep"], _customer(row, data, "Parent")["Rep"])
        ),
    },
    "Orders": {
        "$row.Customer.Rep = $user": lambda row, data: _customer(row, data, "Customer")["Rep"] == MEMBER,
        "$row.Taker = $user or $row.Open": lambda row, data: row["Taker"] == MEMBER or row["Open"],
        "not ($row.Customer.Region = 'south' or in_group('Accounts'))": lambda row, data: (
            _customer(row, data, "Customer")["Region"] != "south"
        ),
        "$row.id % 4 != 0 and not is_empty($row.Taker)": lambda row, data: row["id"] % 4 and row["Taker"],
    },
}
_NEVER = ("false", "in_group('Accounts')", "not in_group('Sales')", "$user.role = 'company_manager' and $row.id > 0")
_MAY_BE_LEFT_OUT = {"Customers": ("Tags", "Region"), "Orders": ("Cost", "Due", "Taker")}
_OFTEN_HIDDEN = {"Customers": ("Name", "Credit", "Files"), "Orders": ("Price",)}


def random_value(dice, name, record_id, is_secret=False):
    if dice.random() < 0.15 and name != "Open":
        return None
    match name:
        case "Name" | "Item":
            return " ".join(dice.sample(WORDS, dice.randint(1, 2)))
        case "Rep" | "Taker":
            return dice.choice([MEMBER, MEMBER, RIVAL])
        case "Region":
            return dice.choice(["north", "south"])
        case "Credit" | "Price":
            return HUGE if is_secret and dice.random() < 0.5 else dice.randrange(10)
        case "Cost":
            return f"{dice.randrange(10)}.50"
        case "Tags":
            return sorted(dice.sample(WORDS, 2))
        case "Files":
            return f"{dice.choice(WORDS)}.txt"
        case "Parent":
            return dice.randrange(record_id) or None
        case "Customer":
            return dice.randint(1, SIZES["Customers"])
        case "Open":
            return dice.random() < 0.4
        case "Due":
            return f"2026-03-0{dice.randint(1, 5)}"
    raise KeyError(name)


def stored(table):
    return [each["name"] for each in COLUMNS[table] if each["type"] != "autonumber"]


@dataclass
class Rules:
    rows: dict
    cells: dict

    @classmethod
    def random(cls, dice):
        rows, cells = {}, {}
        for table, by_row in _BY_ROW.items():
            rows[table], *others = dice.sample(list(by_row), len(by_row))
            names = [name for name in stored(table) if name in _OFTEN_HIDDEN[table] or dice.random() < 0.3]
            cells[table] = {name: dice.choice(others) for name in names}
            cells[table][dice.choice(_MAY_BE_LEFT_OUT[table])] = dice.choice(_NEVER)
        return cls(rows, cells)

    def body(self, table):
        return {"read": self.rows[table], "columns": {name: {"read": rule} for name, rule in self.cells[table].items()}}

    def left_out(self, table):
        return {name for name, rule in self.cells[table].items() if rule in _NEVER}

    def view(self, data):
        """The visible rows, in which a hidden cell is `HIDDEN` and a link to a hidden row is empty."""

        def holds(table, rule, row):
            return rule is None or (rule not in _NEVER and _BY_ROW[table][rule](row, data))

        def cell(table, row, name):
            if not holds(table, self.cells[table].get(name), row):
                return HIDDEN
            return None if name in LINKS and row[name] not in rows[LINKS[name]] else row[name]

        rows = {
            table: {id_: row for id_, row in data[table].items() if holds(table, rule, row)}
            for table, rule in self.rows.items()
        }
        return {
            table: {id_: {name: cell(table, row, name) for name in stored(table)} for id_, row in found.items()}
            for table, found in rows.items()
        }


def new_order(customer_id):
    """What the member adds."""
    return {"Item": "fresh", "Customer": customer_id, "Taker": MEMBER, "Open": True}


class Scenario:
    """Two sets of records that look the same to the member. A row that is `gone` is added and then deleted."""

    def __init__(self, seed):
        self.seed, dice = seed, Random(seed)
        self.rules = Rules.random(dice)
        first = _random_data(dice)
        while not self._shows_some_and_hides_some(first):
            self.rules, first = Rules.random(dice), _random_data(dice)
        self.view = self.rules.view(first)
        self.sides = (first, self._with_other_secrets(first, dice))

    def cells(self, table, *, hidden):
        """The record id and column of each cell that the member can, or cannot, see."""
        return [
            (id_, name)
            for id_ in range(1, SIZES[table] + 1)
            for name in stored(table)
            if (self.view[table].get(id_, {}).get(name, HIDDEN) is HIDDEN) == hidden
        ]

    def as_seen(self):
        """The records with the hidden rows really gone, and the hidden cells really empty."""
        return {
            table: {
                id_: {name: None if value is HIDDEN else value for name, value in seen.get(id_, {}).items()}
                | {"gone": id_ not in seen}
                for id_ in range(1, SIZES[table] + 1)
            }
            for table, seen in self.view.items()
        }

    def _shows_some_and_hides_some(self, data):
        view = self.rules.view(data)
        has_both = all(
            {row[name] is HIDDEN for row in view[table].values() if row[name] is not None} == {True, False}
            for table, names in _OFTEN_HIDDEN.items()
            for name in names
        )
        links = [data["Orders"][id_]["Customer"] for id_, row in view["Orders"].items() if row["Customer"] is None]
        return has_both and any(links) and all(4 <= len(view[table]) <= size - 3 for table, size in SIZES.items())

    def _with_other_secrets(self, data, dice):
        """Tries to change each cell and to delete rows, and keeps every change that the member cannot see."""
        changes = [(table, id_, name) for table in SIZES for id_ in data[table] for name in stored(table)] * 2
        changes += [(table, id_, "gone") for table in SIZES for id_ in data[table] if id_ not in self.view[table]][::2]
        expected = self._known(data)
        for table, id_, name in changes:
            changed = deepcopy(data)
            changed[table][id_][name] = name == "gone" or random_value(dice, name, id_, is_secret=True)
            if name == "gone":
                _unlink(changed, table, id_)
            if self._known(changed) == expected:
                data = changed
        return data

    def _known(self, data):
        """The view, and what the member would see of an order that they added for each of their customers."""
        blank = dict.fromkeys(stored("Orders"))
        added = {-id_: {**blank, **new_order(id_), "id": 1} for id_ in self.view["Customers"]}
        return self.rules.view({**data, "Orders": data["Orders"] | added})


def _random_data(dice):
    return {
        table: {
            id_: {"id": id_, **{name: random_value(dice, name, id_) for name in stored(table)}}
            for id_ in range(1, size + 1)
        }
        for table, size in SIZES.items()
    }


def _unlink(data, table, record_id):
    for rows in data.values():
        for row in rows.values():
            row.update({name: None for name in LINKS if LINKS[name] == table and row.get(name) == record_id})
