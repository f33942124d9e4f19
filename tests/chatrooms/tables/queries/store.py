"""Three customers and their orders, with a table that members may not read."""

from tests.support.tables import Sheet, column


class Store:
    def __init__(self, cast):
        self.cast, self.owner = cast, cast.owner
        self.customers = Sheet(cast, "Customers", [column("Name"), column("Country"), column("No", "autonumber")])
        self.orders = Sheet(cast, "Orders", [
            column("Customer", "link", table="Customers"), column("Code"), column("Day", "date"),
            column("Amount", "decimal"), column("Qty", "integer"),
        ])  # fmt: skip
        links = [column(name, "link", table="Customers") for name in ("From", "To")]
        self.gifts = Sheet(cast, "Gifts", links)
        self.secrets = Sheet(cast, "Secrets", [links[0], column("Rating", "integer")], member_access="none")
        self.customers.add(
            *({"Name": name, "Country": at} for name, at in (("Ann", "USA"), ("Bo", "USA"), ("Cy", None)))
        )
        orders = [(1, "Ann", "01-31", 10), (1, "Ann", "02-01", 35), (2, "Bo", "04-15", 35), (None, "Di", "05-02", 20)]
        self.orders.add(
            *(
                {"Customer": to, "Code": code, "Day": f"2026-{day}", "Amount": n, "Qty": 2}
                for to, code, day, n in orders
            )
        )
        self.gifts.add({"From": 1, "To": 2})
