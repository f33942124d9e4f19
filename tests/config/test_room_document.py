"""A room's own OpenAPI document."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from jsonschema import Draft202012Validator

from chatrooms.core.models import Chatroom
from config.demo.shop import open_shop
from tests.access.commanding import request
from tests.access.sales import Sales, set_rules
from tests.manual.pages import blocks, needs_a_shell, paste
from tests.support import npm
from tests.support.definitions import given, step
from tests.support.tables import Sheet, column, ok

PACKAGES = ("openapi-typescript@7.13.0", "openapi-fetch@0.17.0", "typescript@5.9.3")
READS = {"list", "count", "get"}
WRITES = {"create", "update", "delete", "bulk_create", "bulk_update", "bulk_upsert", "bulk_delete"}


def document(cast, by=None):
    return ok((by or cast.owner).get(f"{cast.url}/openapi.json"))


def operations(found):
    """The path and the description of each, by its id."""
    listed = [(each["operationId"], (path, each)) for path, item in found["paths"].items() for each in item.values()]
    assert len(dict(listed)) == len(listed)
    return dict(listed)


def faults(found, name, value):
    validator = Draft202012Validator(found | {"$ref": f"#/components/schemas/{name}"})
    return [error.message for error in validator.iter_errors(value)]


def on(table, verbs):
    return {f"{verb}_{table}" for verb in verbs}


@pytest.fixture
def shop(cast):
    def table(name, *columns):
        return Sheet(cast, name, [*columns])

    table("Customers", column("Code", unique=True)).fill("Code", ["BONAP", "ALFKI"])
    kind = column("Kind", "select", options=["food", "drink"])
    table("Products", column("SKU", unique=True, required=True), column("Price", "decimal"), kind)
    customer, number = column("Customer", "link", table="Customers"), column("Number", "autonumber", prefix="SO-")
    orders = table("Orders", number, customer, column("Quantity", "integer", required=True))
    inputs = [given("customer", "link", table="Customers"), given("product", "link", table="Products")]
    inputs.append(given("quantity", "integer", default=2))
    insert = step("insert", table="Orders", values={"Customer": "$input.customer", "Quantity": "$input.quantity"})
    total = {"total": "$input.product.Price * $input.quantity"}
    ok(cast.owner.post(f"{cast.url}/commands", request("Place order", inputs, [insert], total)), 201)
    return orders


def follow_the_manual(cast, server, folder):
    """Generate the demo shop's types, and write the manual's program beside them."""
    open_shop(cast.owner.user, cast.member.user, cast.manager.user)
    room_id = Chatroom.objects.get(company=cast.company, name="Tea shop").id
    key = cast.owner.api_key(scopes=["run", "read"]).token
    api_function = blocks("integrators/api.md", "sh")[0].splitlines(keepends=True)[0]
    (generating,), (example,) = (blocks("integrators/typed-client.md", language) for language in ("sh", "ts"))
    folder.mkdir()
    room = cast.url.replace(str(cast.room.id), str(room_id))
    paste(api_function, generating, folder=folder, URL=server.url, ROOM=room, KEY=key, npm_config_offline="true")
    program = f'const url = "{server.url}", key = "{key}";\n{example.replace("ROOM_ID", str(room_id))}'
    (folder / "example.mts").write_text(program)


@npm.needs_node
@needs_a_shell
def test_a_generated_client_passes_a_type_check_and_places_an_order(cast, shop, server, tmp_path):
    def call(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    key = cast.owner.api_key(scopes=["run", "read", "write"])
    found = document(cast, key)
    names = {"ORDERS": "list_orders", "PRODUCTS": "list_products", "PLACE_ORDER": "run_place_order"}
    constants = {name: operations(found)[each][0] for name, each in names.items()}
    constants |= {"baseUrl": server.url, "key": key.token}
    (tmp_path / "room.json").write_text(json.dumps(found))
    (tmp_path / "addresses.mts").write_text("".join(f'export const {a} = "{b}";\n' for a, b in constants.items()))
    shutil.copy(Path(__file__).with_name("room_client.mts"), tmp_path)
    programs = npm.install(tmp_path, *PACKAGES) / "node_modules" / ".bin"
    call(programs / "openapi-typescript", "room.json", "--output", "room.d.ts")
    follow_the_manual(cast, server, tmp_path / "manual")
    sources = "room_client.mts", "manual/example.mts"
    call(programs / "tsc", "--strict", "--module", "nodenext", "--target", "es2022", *sources)
    assert json.loads(call("node", "manual/example.mjs"))["output"]["Total"] == "19.00"
    assert json.loads(call("node", "room_client.mjs")) == {"total": "9.00", "orders": [["SO-1", 2]]}
    assert shop.values("Customer") == [2]


def test_records_of_every_type_fit_their_schemas(cast):
    file = ok(cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("a.txt", b"a")}), 201)
    Sheet(cast, "Other", [column("Name")]).add({})
    values = {"text": "a", "integer": 1, "decimal": "1.50", "boolean": True, "date": "2027-01-04", "select": "a"}
    values |= {"datetime": "2027-01-04T05:00:00Z", "multi_select": ["a"], "link": 1, "attachment": [file["id"]]}
    values["user"] = str(cast.owner.id)
    settings = {"select": {"options": ["a"]}, "multi_select": {"options": ["a"]}, "link": {"table": "Other"}}
    formulas = [column(f"of {name}", "computed", expression=f"$row.{name}") for name in values if name != "attachment"]
    for stem, required in (("Loose", False), ("Full", True)):
        columns = [column(name, name, required=required, **settings.get(name, {})) for name in values]
        sheet = Sheet(cast, stem, [*columns, *formulas, column("$ref", "autonumber")])
        rows = [values] if required else [values, dict.fromkeys(values), {}]
        sheet.add(*rows)
        found = document(cast)
        assert [faults(found, f"{stem}New", row) for row in rows] == [[]] * len(rows)
        for record in ok(sheet.list(labels="true"))["items"]:
            assert faults(found, f"{stem}Record", record) == []
        assert len(faults(found, f"{stem}Values", {name: {} for name in record["values"]})) >= len(record["values"])
    assert len(faults(found, "FullNew", {})) == len(values)
    assert faults(found, "FullChanges", {}) == []
    assert faults(found, "FullChanges", {"of text": "a"})


def test_any_names_give_a_valid_document(cast, shop):
    for name in ("訂單", "客戶", "訂單 2", "2", "Order lines", "order-lines", "Bulk", "Crème"):
        Sheet(cast, name, [column("名稱")])
    for name in ("Run", "下單", "Orders"):
        ok(cast.owner.post(f"{cast.url}/commands", request(name)), 201)
    found = document(cast)
    schemathesis.openapi.from_dict(found).validate()
    assert len(operations(found)) == 11 * 10 + 4 * 2 + 2
    assert {"list_creme", "list_table_2", "list_order_lines", "execute_orders"} <= operations(found).keys()
    assert sum(name.endswith("Values") for name in found["components"]["schemas"]) == 11


def test_a_key_is_shown_only_what_it_may_call(cast, shop):
    def shown(**limits):
        found = operations(document(cast, cast.owner.api_key(**limits)))
        return {name for name in found if not name.endswith(("_customers", "_products"))}

    other = ok(cast.owner.post(f"{cast.url}/commands", request("Ping")), 201)
    ok(cast.owner.post(f"{cast.url}/commands", request("By hand", agent_enabled=False)), 201)
    assert shown(scopes=["run"]) == {"run_place_order", "run_ping"}
    assert shown(scopes=["run"], command_ids=[other["id"]]) == {"run_ping"}
    assert shown(scopes=["read"]) == on("orders", READS) | {"query"}
    assert shown(scopes=["write"]) == on("orders", WRITES) | {"upload"}
    nudge = request("Nudge", [], [step("notify", recipients="$user", message="Look")])
    ok(cast.owner.post(f"{cast.url}/commands", nudge), 201)
    assert shown(read_only=True) == on("orders", READS) | {"query", "run_ping"}
    assert "SKU" not in json.dumps(document(cast, cast.owner.api_key(scopes=["run"])))
    assert {"execute_by_hand", "execute_ping", "run_ping"} <= operations(document(cast)).keys()


def test_a_person_is_shown_only_what_they_may_see(cast):
    sales = Sales(cast)
    Sheet(cast, "Salaries", [column("Monthly")], member_access="none")
    Sheet(cast, "Notices", [column("Text")], member_access="read")
    ok(cast.owner.post(f"{cast.url}/commands", request("Private close", visibility="private")), 201)
    ok(cast.owner.post(f"{cast.url}/commands", request("Audit books", run_if="in_group('Accounts')")), 201)
    only_accounts = "in_group('Accounts')"
    ok(set_rules(sales.orders, columns={"Cost": {"read": only_accounts}, "Price": {"write": only_accounts}}))
    words = ("Salaries", "Monthly", "Private close", "Audit books", "Cost")
    owner, accountant, rep = (document(cast, each) for each in (cast.owner, sales.accountant, sales.rep))
    assert [[word for word in words if word in json.dumps(each)] for each in (accountant, rep)] == [[*words[3:]], []]
    assert all(word in json.dumps(owner) for word in ("Salaries", "Monthly", "Private close"))
    assert {name for name in operations(rep) if name.endswith("_notices")} == on("notices", READS)
    assert list(rep["components"]["schemas"]["OrdersChanges"]["properties"]) == ["Item", "Customer"]
