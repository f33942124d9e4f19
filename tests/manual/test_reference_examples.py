"""The reference's examples, used as they are written.

The cookbook, the evaluation cases and the generated pages are tested with their subjects.
"""

import json
import re
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.tables.schema.formats import Format
from commands.automation.webhooks.signing import active_secrets, signature_headers
from composer.workflows.schemas import ChatRequest, ResumeRequest
from tests.commands.plans.room_files.rooms import another_room, send
from tests.manual.pages import DOCS, blocks, needs_a_shell, paste
from tests.support.tables import Sheet, column, ok, refused


def shown(page, key):
    """The page's JSON examples that have this key."""
    return [each for each in map(json.loads, blocks(f"reference/{page}.md", "json")) if key in each]


def link(name, table):
    return column(name, "link", table=table)


def table(name, columns, *records):
    return {"name": name, "columns": columns, "records": records}


def command(name, inputs, *steps, **rest):
    definition = {"version": 2, "inputs": inputs, "steps": steps, **rest}
    return {"name": name, "visibility": "chatroom", "definition": definition}


@pytest.fixture
def post(cast):
    return lambda path, body, status=201: ok(cast.owner.post(f"{cast.url}/{path}", body), status)


@pytest.fixture
def shop(cast, post):
    """The address of each table that the examples name."""
    day, money = (lambda name: column(name, "date")), (lambda name: column(name, "decimal"))
    customer = [column("Code", unique=True), column("Name"), column("Email"), column("Rep", "user")]
    order = [link("Customer", "Customers"), day("Placed"), column("Status", "select", options=["open", "paid"])]
    order += [money("Total"), column("Number"), column("Item"), column("Qty", "integer"), column("Seller", "user")]
    line = [link("Order", "Orders"), link("Product", "Products"), money("Price"), column("Qty", "integer")]
    product = [column("No", "integer", unique=True), column("SKU"), column("Stock", "integer")]
    tables = [
        table("Customers", [*customer, money("Cost"), column("Status")], {"Code": "ALFKI", "Name": "Alfred"}),
        table("Categories", [column("Name")], {"Name": "Tea"}),
        table(
            "Products",
            [*product, link("Category", "Categories")],
            {"No": 11, "SKU": "A1", "Stock": 39, "Category": 1},
        ),
        table(
            "Orders",
            [*order, day("Due"), day("Paid")],
            {"Customer": 1, "Placed": "2026-03-05", "Status": "open", "Total": "120.50"},
            {"Customer": 1, "Placed": "2026-04-05", "Status": "paid", "Total": "980.00"},
        ),
        table(
            "Order lines",
            [*line, column("Amount", "computed", expression="$row.Price * $row.Qty")],
            {"Order": 1, "Product": 1, "Price": 600, "Qty": 2},
        ),
        table("Payments", [link("Customer", "Customers"), money("Amount")], {"Customer": 1, "Amount": 20}),
        table("Visits", [link("Customer", "Customers"), day("Date"), column("Note")], {"Customer": 1, "Note": "Hi"}),
    ]
    post("plans", {"plan": {"tables": tables, "groups": [{"name": "Accounts"}]}})
    return {each["name"]: f"tables/{each['id']}" for each in ok(cast.owner.get(f"{cast.url}/tables"))["items"]}


def test_queries_views_and_rules(cast, post, shop):
    def rows(query):
        return post("query", {"query": query}, 200)["rows"]

    by_month, owing, best, average = map(rows, shown("queries", "from"))
    assert by_month == [["Tea", "2026-03-01", "1200.00", 1]]
    assert owing == [["Alfred", "1100.50", "1080.50"]]
    assert (best, Decimal(average[0][0])) == ([[1, 1, 2]], 1200)

    related = re.search(r"```\n(is_empty\(related.*?)```", (DOCS / "reference/expressions.md").read_text(), re.DOTALL)
    values = [{"name": str(number), "value": text} for number, text in enumerate(related[1].splitlines())]
    assert rows({"from": "Customers", "select": values}) == [[False, "100.50", "Hi"]]

    order = {"name": "order", "type": "link", "table": "Orders"}
    post("commands", command("Place order", [], output={"done": True}))
    post("commands", command("Ship an order", [order], output={"id": "$input.order"}))
    status = {"name": "Status", "options": ["open", "paid", "Shipped"]}
    post("plans", {"plan": {"tables": [{"name": "Orders", "columns": [status]}]}})
    added = [change["name"] for plan in shown("views", "views") for change in post("plans", {"plan": plan})["changes"]]
    assert sorted(added) == ["Order board", "Sales", "Sales by month"]

    (rules,) = shown("access", "read")
    assert ok(cast.owner.put(f"{cast.url}/{shop['Customers']}/access", rules)) == rules
    assert ok(cast.member.get(f"{cast.url}/{shop['Customers']}/records"))["items"] == []
    refused(cast.owner.put(f"{cast.url}/{shop['Customers']}/access", {"read": "$row.Nobody"}), 422, "invalid_rule")


def test_commands_and_automation(cast, post, shop):
    def output(definition, inputs):
        return post("commands/dry-run", {"command": definition, "inputs": inputs}, 200)

    (sell,), (problem,), (effect,) = shown("commands", "definition"), shown("commands", "hint"), shown("writes", "op")
    misspelt = json.loads(json.dumps(sell).replace("$product.Stock >=", "$product.Stok >="))
    assert post("commands/validate", misspelt, 200)["errors"] == [problem]

    (callbacks,) = shown("automation", "callbacks")
    callbacks["callbacks"][0]["url"] = "http://127.0.0.1/sales"  # Only dry runs follow, which send nothing.
    sell["definition"] |= callbacks
    (made,) = output(sell, {"sku": "A1", "qty": 9})["effects"]
    assert made.keys() == effect.keys() and made["after"].items() >= effect["after"].items()

    customer = {"name": "customer", "type": "link", "table": "Customers"}
    fields = [{"name": "product", "type": "link", "table": "Products"}, {"name": "quantity", "type": "integer"}]
    inputs = [customer, {"name": "lines", "type": "list", "fields": fields}]
    (by_key,), (totals,) = shown("commands", "inputs"), shown("queries", "kind")
    report = command("Sales", inputs, totals, output={"sold": "$sales.Sold", "skus": "$input.lines.product.SKU"})
    assert output(report, by_key["inputs"])["output"] == {"sold": [2], "skus": ["A1"]}

    items = [{"name": "items", "type": "list", "fields": [{"name": "sku", "type": "text"}]}]
    first_version = {"name": "Add", "definition": {"version": 1, "inputs": items, "actions": shown("commands", "type")}}
    assert output(first_version, {"items": [{"sku": "B2"}]})["effects"][0]["after"]["SKU"] == "B2"

    order = {"kind": "get", "name": "order", "table": "Orders", "order_by": []}
    (mail,) = output(command("Tell", [], order, *shown("automation", "kind")), {})["messages"]
    assert mail["to"] == ["orders@example.com"]

    (reminder,), (schedule,) = shown("automation", "date"), shown("automation", "cron")
    post(f"{shop['Orders']}/triggers", reminder)
    monthly = post("commands", command("Close", [{"name": "until", "type": "date"}], output={"day": "$input.until"}))
    assert "-01T06:00:00" in post("schedules", schedule | {"command_id": monthly["id"]})["next_run_at"]

    secret, body = ok(cast.owner.get(f"{cast.url}/webhook-secret"))["secret"], b'{"type": "record.date"}'
    request = SimpleNamespace(body=body, headers=signature_headers(active_secrets(cast.room.id), "1", body))
    names = {"secret": secret, "request": request}
    exec(blocks("reference/automation.md", "python")[0], names)
    assert names["event"] == {"type": "record.date"}


def test_the_plan_is_tried_applied_and_undone(cast, post):
    orders = Sheet(cast, "Orders", [column("Email")])
    orders.add({"Email": "ada@tea.example"})
    post("commands", command("Old cancel", [], output={"done": True}))
    (body,), (problem,) = shown("plans", "plan"), shown("plans", "hint")

    misspelt = json.loads(json.dumps(body).replace('{"Status":', '{"Stauts":'))
    (found,) = refused(cast.owner.post(f"{cast.url}/plans", misspelt), 422, "invalid_plan")["errors"]
    assert found.items() >= (problem | {"message": found["message"]}).items()

    preview = post("plans/preview", body | {"trial": {"command": "Cancel order", "inputs": {"order": 1}}}, 200)
    assert preview["trial"]["effects"][0]["after"]["Status"] == "cancelled"
    applied = post("plans", body | {"fingerprint": preview["fingerprint"]})
    assert orders.rows() == [{"Buyer email": "ada@tea.example", "Status": "open"}]
    post(f"plans/{applied['id']}/undo", None, 200)
    assert orders.rows() == [{"Email": "ada@tea.example"}]

    (file,) = shown("room-files", "format")
    assert ok(send(another_room(cast), file, users={"ada": cast.member.username}))["status"] == "imported"


def test_files_are_read_as_the_page_says(cast):
    def preview(text, **fields):
        file = SimpleUploadedFile("new.csv", text.encode())
        return cast.owner.upload(f"{cast.url}/tables/import", {"file": file, "preview": "true", **fields})

    page = (DOCS / "reference/import-export.md").read_text()
    for says, types in {"A number, with": {"decimal", "integer"}, "Text, un": {"text"}, "A date. ": {"date"}}.items():
        cells = re.findall("`(.+?)`", re.search(rf"^\| (.+) \| {says}", page, re.MULTILINE)[1])
        for cell in cells:
            (read,) = ok(preview(f'Value\n"{cell}"\n'))["columns"]
            assert read["type"] in types, cell

    (question, bad_cell), (choices,) = shown("import-export", "detail"), shown("import-export", "Zip")
    assert ok(preview("Name,Due\nAda,01/02/2026\n"), 422)["detail"].items() >= question["detail"].items()
    whole = json.dumps({"Qty": {"type": "integer"}})
    assert ok(preview("Name,Qty\nTea,1\nRice,many\n", columns=whole), 422) == bad_cell

    Sheet(cast, "Customers", [column("Code")]).add({"Code": "ALFKI"})
    report = ok(preview("Zip,State,Customer,D,E,F,G\n10115,open,ALFKI,d,e,f,g\n", columns=json.dumps(choices)))
    read = [(each["name"], each["type"]) for each in report["columns"] if not each["skipped"]]
    assert (read[:3], len(read)) == ([("Zip", "text"), ("Status", "select"), ("Customer", "link")], 6)


def test_numbers_are_shown_as_the_table_of_formats_says():
    rows = re.findall(
        r"^\| `(\{.+\})` \| ([\d.]+) \| (.+) \|", (DOCS / "reference/tables.md").read_text(), re.MULTILINE
    )
    assert len(rows) == 4
    for settings, value, text in rows:
        assert Format.stored(json.loads(settings)).number(Decimal(value)) == text


def test_the_workflow_requests_have_the_keys_of_their_routes():
    for script, shape in zip(blocks("reference/workflows.md", "sh"), (ChatRequest, ResumeRequest), strict=True):
        body = json.loads(re.search("-d '(.+)'", script)[1])
        assert shape.model_validate(body).model_dump(exclude_unset=True) == body


@needs_a_shell
def test_the_scripts_import_query_and_copy_a_room(cast, server, tmp_path):
    files = {
        "products": "SKU,Stock\nA1,5\n",
        "stock": "SKU,Stock\nA1,7\nB2,1\n",
        "customers": "Customer,City\nALFKI,Berlin\nBONAP,Marseille\n",
        "orders": "Customer,Status,Total\nALFKI,open,120.50\nBONAP,paid,980.00\n",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    copy, production = another_room(cast), another_room(cast)

    def run(script, **more):
        names = {"URL": server.url, "ROOM": cast.url, "TOKEN": cast.owner.token, "KEY": cast.owner.token, **more}
        return "".join(paste(script, folder=tmp_path, TEST_ROOM=server.url + cast.url, **names))

    one_file, several = blocks("reference/import-export.md", "sh")
    new, update = one_file.split("\n\n")
    updated = json.loads(run(update, TABLE=json.loads(run(new))["id"]))
    assert (updated["inserted"], updated["updated"]) == (1, 1)
    _customers, orders = json.loads(run(several))["tables"]
    assert orders["columns"][0]["table"] == "customers"
    ok(cast.owner.patch(f"{cast.url}/tables/{orders['table_id']}", {"name": "Orders"}))
    assert json.loads(run(*blocks("reference/queries.md", "sh"))) == shown("queries", "rows")[0]

    for script, room in zip(blocks("reference/room-files.md", "sh"), (copy, production), strict=True):
        assert '"status":"imported"' in run(script, PRODUCTION_ROOM=server.url + room.url)
        assert len(ok(cast.owner.get(f"{room.url}/tables"))["items"]) == 3
