"""A room in which a rep sees only her own customers and their orders, and only Accounts sees costs."""

from tests.support.tables import Sheet, column, ok


def set_rules(sheet, by=None, **rules):
    return (by or sheet.by).put(f"{sheet.url}/access", rules)


def fails_if(condition):
    """True, unless the condition holds: then it makes a text past the limit."""
    return f"len(join(map(range(1, if({condition}, 9000, 1)), '{'x' * 3800}'), '')) > 0"


class Sales:
    def __init__(self, cast):
        self.cast = cast
        self.rep = cast.member
        self.other_rep = cast.person("rep", joined=True)
        self.accountant = cast.person("accountant", joined=True)
        self.accounts = self.group("Accounts", self.accountant)
        self.customers = self.table(
            "Customers", column("Name"), column("Rep", "user"), column("Credit", "integer"), column("Note")
        )
        self.orders = self.table(
            "Orders",
            column("Item"),
            column("Customer", "link", table="Customers"),
            column("Price", "integer"),
            column("Cost", "integer"),
        )
        self.own, self.other = self.customers.add(
            {"Name": "Harbour Cafe", "Rep": str(self.rep.id), "Credit": 10, "Note": "pays early"},
            {"Name": "Hill Bakery", "Rep": str(self.other_rep.id), "Credit": 2**62, "Note": "pays late"},
        )
        self.own_order, self.other_order = self.orders.add(
            {"Item": "tea", "Customer": self.own, "Price": 9, "Cost": 4},
            {"Item": "flour", "Customer": self.other, "Price": 7, "Cost": 6},
        )
        ok(set_rules(self.customers, read="$row.Rep = $user or in_group('Accounts')", write="$row.Rep = $user"))
        ok(set_rules(self.orders, columns={"Cost": {"read": "in_group('Accounts')"}}))

    def table(self, name, *columns):
        return Sheet(self.cast, name, [*columns], member_access="write")

    def group(self, name, *people):
        body = {"name": name, "user_ids": [str(person.id) for person in people]}
        return ok(self.cast.owner.post(f"{self.cast.url}/groups", body), 201)["id"]
