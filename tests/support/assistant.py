"""A client for the assistant, and a tea shop in which a rep sees only their own customers."""

from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import Checkpoint, Entry, store_checkpoint
from composer.threads.items import Card
from tests.support.composer import Chat, created, tool_results
from tests.support.model import call
from tests.support.tables import Sheet, column, ok

SELL = {
    "name": "Sell",
    "description": "Records a sale and takes it from the stock.",
    "visibility": "chatroom",
    "definition": {
        "version": 2,
        "inputs": [
            {"name": "customer", "type": "link", "table": "Customers"},
            {"name": "product", "type": "link", "table": "Products"},
            {"name": "qty", "type": "integer", "min": 1},
        ],
        "steps": [
            {"kind": "assert", "that": "$input.product.Stock >= $input.qty", "message": "Only {$input.product.Stock}"},
            {
                "kind": "update",
                "table": "Products",
                "row": "$input.product",
                "values": {"Stock": "$row.Stock - $input.qty"},
            },
            {
                "kind": "insert",
                "table": "Sales",
                "values": {
                    "Customer": "$input.customer",
                    "Product": "$input.product",
                    "Qty": "$input.qty",
                    "At": "$now",
                },
            },
        ],
    },
}


class Assistant(Chat):
    def post(self, **body):
        return super().post(mode="assistant", **body)

    def history(self):
        return self.request("GET", "history", mode="assistant").json()

    def does(self, tool, **arguments):
        """The result of a turn in which the model makes this one call."""
        before = len(self.model.requests)
        result = self.say("Go on.", call(tool, arguments, text="Here it is."))
        assert result["status"] != "failed" and len(self.model.requests) == before + 1, self.last_result
        return result

    def ask(self, query, **more):
        (answer,) = self.does("ask", query=query, **more)["answers"]
        return answer

    def card(self, tool, **arguments):
        result = self.does(tool, **arguments)
        assert result["status"] == "awaiting_approval"
        return result["pending_approval"]

    def is_refused(self, tool, **arguments):
        """What the model reads back from a call that gives no answer and no card."""
        result = self.say("Go on.", call(tool, arguments), "I cannot.")
        assert (result["status"], result.get("answers")) == ("answered", None)
        return self.last_result

    @property
    def last_result(self):
        return (tool_results(self.model.requests[-1]) or [None])[-1]

    def decide(self, decision="approve", **resume):
        return self.result(self.start(resume={"decision": decision, **resume}))

    def send(self, route, **body):
        return self.person.post(f"{self.url}/{route}", {"client_id": self.client_id, **body})


class TeaShop:
    def __init__(self, cast):
        text = {"unique": True}
        self.customers = Sheet(
            cast,
            "Customers",
            [
                column("Code", **text),
                column("Name"),
                column("Country"),
                column("Rep", "user"),
                column("Limit", "integer"),
            ],
            member_access="write",
        )
        self.products = Sheet(
            cast,
            "Products",
            [column("Name", **text), column("Kind"), column("Price", "decimal"), column("Stock", "integer")],
        )
        links = [column(name, "link", table=f"{name}s") for name in ("Customer", "Product")]
        self.sales = Sheet(cast, "Sales", [*links, column("Qty", "integer"), column("At", "datetime")])
        rep, other = str(cast.member.id), str(cast.owner.id)
        customers = [
            ("ALFKI", "Alfreds", "Germany", rep, 100),
            ("BLAUS", "Blauer See", "Germany", other, 200),
            ("GREAL", "Great Lakes", "USA", rep, 300),
            ("GROSR", "Great Western", "Venezuela", other, 400),
        ]
        self.customers.add(*(dict(zip(self.customers.column_ids, row, strict=True)) for row in customers))
        products = [("Chai", "Tea", "10.00", 20), ("Sencha", "Tea", "20.00", 5), ("Mocha", "Coffee", "30.00", 8)]
        self.products.add(*(dict(zip(self.products.column_ids, row, strict=True)) for row in products))
        rules = {"read": "$row.Rep = $user", "columns": {"Limit": {"read": "false"}}}
        ok(cast.owner.put(f"{self.customers.url}/access", rules))
        self.sell = created(cast.owner.post(f"{cast.url}/commands", SELL))


def waiting_card(person, command_id):
    """Leaves a card in a thread with no model, and gives what names it in a request."""
    card = Card(number=1, action="run_command", title="Run", command_id=str(command_id))
    address = ThreadAddress.of(person.access, "with-a-card")
    store_checkpoint(address, Checkpoint(entries=[Entry(role="assistant", items=[card])]))
    return {"client_id": address.client_id, "approval_id": card.approval_id}


def update(table, values, **target):
    return {"kind": "update", "table": table, "values": values, **target}


def count_of(table, where):
    return {"from": table, "where": where, "group_by": [], "select": [{"name": "Count", "value": "count($rows)"}]}
