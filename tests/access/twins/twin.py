"""One of two rooms that differ only in what the member may not see."""

from random import Random

from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import Checkpoint, Entry, store_checkpoint
from composer.threads.items import Answer, Card
from tests.access.twins.data import UNRULED, random_value
from tests.access.twins.room import Room
from tests.support.definitions import command, given, step
from tests.support.summaries import grouped
from tests.support.tables import Sheet, column, ok


class Twin(Room):
    """A room under the scenario's rules, with commands and a past. `side` chooses all that the member may not see."""

    def __init__(self, scenario, side):
        super().__init__(scenario.sides[side])
        self.scenario, self.side = scenario, side
        self.secret = ("Larch", "Spruce")[side]
        self.apply(scenario.rules)
        self._add_closed_table()
        self._add_commands()
        self._add_dashboard()
        self._add_conversation()
        self._add_messages()
        self._edit_in_the_open(Random(scenario.seed))
        self.edit_in_secret(Random(f"{scenario.seed} {side}"), times=2 + 3 * side)
        self.comment_in_secret(times=1 + 2 * side)
        self._ask_for_approval()

    def edit_in_secret(self, dice, times):
        """Changes hidden rows, and hidden cells of visible rows."""
        for table, sheet in self.sheets.items():
            cells = self.scenario.cells(table, hidden=True)
            cells = [
                (id_, name) for id_, name in cells if name in UNRULED[table] and not self.data[table][id_].get("gone")
            ]
            for record_id, name in dice.sample(cells, times):
                value = stored = self.data[table][record_id][name]
                while value == stored:
                    value = random_value(dice, name, record_id)
                response = sheet.patch(record_id, {name: value})
                ok(response)
                self.ids["<secret run>"] = response["X-Run-Id"]

    def comment_in_secret(self, times):
        """On hidden records, with a mention of the member. Each has a reply, which is then edited."""
        hidden = [{"table_id": "<Payroll>", "record_id": 1}] + [
            {"table_id": f"<{table}>", "record_id": id_}
            for table, rows in self.data.items()
            for id_, row in rows.items()
            if id_ not in self.scenario.view[table] and not row.get("gone")
        ]
        text = f"{self.secret} pay @{self.member.username}"
        for record in hidden[:1] + hidden[-times:] if times else ():
            self.make("<secret comment>", "messages", {"text": text, "record": record})
            reply = self.make("<secret reply>", "messages", {"text": "Yes", "reply_to": "<secret comment>"})
            ok(self.owner.patch(f"{self.cast.url}/messages/{reply['id']}", {"text": text}))

    def _add_messages(self):
        record = {"table_id": "<Customers>", "record_id": min(self.scenario.view["Customers"])}
        orders = grouped("Orders", {"Customer": "$row.Customer"}, {"N": "count($rows)"}, order_by=["Customer"])
        pay = {"title": self.secret, "query": {"from": "<Payroll>"}}
        self.make("<comment>", "messages", {"text": f"Did they pay, @{self.member.username}?", "record": record})
        self.make("<shared answer>", "messages", {"answer": {"query": orders}})
        self.make("<closed answer>", "messages", {"answer": pay})

    def _add_closed_table(self):
        payroll = Sheet(self.cast, self.secret, [column("Pay")], member_access="none")
        self.name_table("Payroll", payroll)
        payroll.fill("Pay", [self.secret] * (1 + self.side))

    def _add_commands(self):
        def save(name, *steps, title=None, run_if="in_group('Sales')", **definition):
            body = command(*steps, name=title or name, **definition) | {"agent_enabled": True, "run_if": run_if}
            made = self.make(f"<{name}>", "commands", body)
            self.ids[f"<{name} tool>"] = made["agent_tool_name"]
            return made

        values = {"Item": "'fresh'", "Customer": "$input.customer", "Taker": "$user", "Open": True}
        save(
            "Order",
            step("insert", table="Orders", values=values),
            inputs=[given("customer", "link", table="Customers")],
        )
        raised = {name: f"coalesce($row.{name}, 0) + 1" for name in ("Price", "Cost")}
        save("Reprice", step("update", table="Orders", where="$row.id > 0", values=raised))
        pay = step("insert", table="<Payroll>", values={"Pay": f"'{self.secret}'"})
        closed = save("Closed", pay, title=f"Pay {self.secret}", run_if="in_group('Accounts')")
        self.ids["<closed run>"] = ok(self.rival.post(closed["execute_path"], {"inputs": {}}))["run_id"]
        accounts = {"user_ids": ["<rival>", "<owner>"]}
        ok(self.owner.patch(self.spelled(f"{self.cast.url}/groups/<Accounts group>"), self.spelled(accounts)))
        schedule = {"command_id": "<Closed>", "cron": "0 0 29 2 *"}
        self.make("<schedule>", "schedules", schedule)
        if self.side:
            ok(self.owner.delete(f"{self.cast.url}/schedules/{self.ids['<schedule>']}"), 204)
            ok(self.owner.delete(f"{self.cast.url}/commands/{closed['id']}"), 204)

    def _add_dashboard(self):
        figures = {"Orders": "count($rows)", "Sales": "sum($rows.Price)"}
        orders = grouped("Orders", {"Customer": "$row.Customer"}, figures, order_by=["Customer"])
        pay = grouped("<Payroll>", {"Pay": "$row.Pay"}, {"People": "count($rows)"})
        self.make("<view>", "views", {"name": "By customer", "query": orders, "shared": True})
        self.make("<closed view>", "views", {"name": self.secret, "query": pay, "shared": True})
        for name, layout in (("board", {"kind": "board", "by": "Customer"}), ("grid", {"kind": "grid"})):
            self.make(
                f"<{name}>", "views", {"name": name, "query": {"from": "Orders"}, "layout": layout, "shared": True}
            )
        tiles = [{"query": orders}, {"view": "<view>"}, {"view": "<closed view>"}, {"title": self.secret, "query": pay}]
        filters = [{"table": "Customers", "column": "Name"}, {"table": "<Payroll>", "column": "Pay"}]
        body = {"name": "Sales", "shared": True, "tiles": [*tiles, {"command": "<Order>"}], "filters": filters}
        made = self.make("<dashboard>", "dashboards", body)
        self.ids |= {f"<tile {place}>": tile["id"] for place, tile in enumerate(made["tiles"])}

    def _add_conversation(self):
        """The member's. Its texts match nothing, so the answer and the card offer near values and records."""
        queries = {
            "near": {"from": "<Customers>", "where": "$row.<Customers.Name> = 'unheard'"},
            "closed": grouped("<Payroll>", {}, {"People": "count($rows)"}),
        }
        answers = [Answer(id=name, query=self.spelled(query)) for name, query in queries.items()]
        run = {"command_id": self.ids["<Order>"], "request": {"inputs": {"customer": "unheard"}}}
        card = Card(number=1, approval_id="waiting", action="run_command", title="Order", **run)
        entries = [Entry(role="user", text="Go on."), Entry(role="assistant", items=[*answers, card])]
        store_checkpoint(ThreadAddress.of(self.member.access, "web"), Checkpoint(entries=entries))

    def _edit_in_the_open(self, dice):
        for table, sheet in self.sheets.items():
            cells = [cell for cell in self.scenario.cells(table, hidden=False) if cell[1] in UNRULED[table]]
            for record_id, name in dice.sample(cells, 3):
                ok(sheet.patch(record_id, {name: random_value(dice, name, record_id)}))

    def _ask_for_approval(self):
        """The member is to approve the deletion of an order, some of whose cells they cannot see."""
        orders = self.sheets["Orders"]
        orders.gate(approver_ids=[str(self.member.id)], on=["delete"])
        # An approver is shown the id that a link holds, even of a hidden record.
        order_id = max(id_ for id_, row in self.scenario.view["Orders"].items() if row["Customer"])
        self.ids["<waiting run>"] = ok(orders.delete(order_id), 202)["run_id"]
