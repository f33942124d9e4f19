from tests.support.browser import session_client
from tests.support.tables import column, ok, refused


def test_a_deleted_column_comes_back_with_its_values_and_rules(cast, sheet):
    table = sheet("T", column("A"), column("B", unique=True, required=True), column("No", "autonumber"))
    table.add({"B": "kept"})
    urls = [table.column_url("B"), table.column_url("No")]
    for url in urls:
        ok(cast.owner.delete(url), 204)
    table.add({"A": "later"})
    assert table.rows() == [{"A": None}, {"A": "later"}]
    assert [each["name"] for each in ok(cast.owner.get(f"{cast.url}/tables/deleted"))["items"]] == ["No", "B"]
    for url in urls:
        ok(cast.owner.post(f"{url}/restore"))
    assert table.rows() == [{"A": None, "B": "kept", "No": "1"}, {"A": "later", "B": None, "No": "2"}]
    assert table.describe("B")["required"] is False
    refused(table.write({"B": "kept"}), 409, "constraint_violation")


def test_a_deleted_table_comes_back_beside_one_that_took_its_name(cast, sheet):
    table = sheet("T", column("A", required=True))
    table.add({"A": "kept"})
    ok(cast.owner.delete(table.url), 204)
    ok(table.list(), 404)
    sheet("T")
    assert ok(cast.owner.post(f"{table.url}/restore"))["name"] == "T 2"
    assert table.values("A") == ["kept"]
    assert table.describe("A")["required"] is True


def test_links_to_records_deleted_meanwhile_come_back_empty(cast, sheet):
    products = sheet("Products", column("Name"))
    gone, kept = products.fill("Name", "ab")
    lines = sheet("Lines", column("Product", "link", table="Products", required=True))
    lines.fill("Product", [gone, kept])
    ok(cast.owner.delete(lines.url), 204)
    assert cast.owner.delete(f"{products.url}/records/{gone}").status_code < 300
    ok(cast.owner.post(f"{lines.url}/restore"))
    assert lines.values("Product") == [None, kept]
    refused(cast.owner.delete(f"{products.url}/records/{kept}"), 409, "constraint_violation")
    refused(cast.owner.delete(products.url), 409, "in_use")


def test_sources_are_restored_first(cast, sheet):
    products = sheet("Products")
    lines = sheet("Lines", column("Product", "link", table="Products"))
    for table in (lines, products):
        ok(cast.owner.delete(table.url), 204)
    refused(cast.owner.post(f"{lines.url}/restore"), 409, "cannot_restore")
    for table in (products, lines):
        ok(cast.owner.post(f"{table.url}/restore"))


def test_only_its_managers_see_or_restore_a_deleted_table(cast, sheet):
    table = sheet("T")
    ok(cast.owner.delete(table.url), 204)
    assert ok(cast.member.get(f"{cast.url}/tables/deleted"))["items"] == []
    refused(cast.member.post(f"{table.url}/restore"), 403, "forbidden")


def test_an_approval_rule_goes_and_comes_back_with_its_table(cast, sheet):
    table = sheet("T", column("N", "integer"))
    ok(cast.owner.put(f"{table.url}/approval", {"approver_ids": [cast.member.id], "when": "$row.N > 1"}))
    ok(cast.owner.delete(table.url), 204)
    ok(cast.owner.post(f"{table.url}/restore"))
    ok(table.write({"N": 2}), 202)


def test_the_page_asks_before_it_empties_links(cast, sheet):
    products = sheet("Products", column("Name"))
    gone, kept = products.fill("Name", "ab")
    lines = sheet("Lines", column("Product", "link", table="Products"))
    lines.fill("Product", [gone, kept, gone])
    page, form = f"/rooms/{cast.room.id}/tables/{lines.id}/restore", {"column": lines.column_ids["Product"]}
    ok(cast.owner.delete(lines.column_url("Product")), 204)
    deletion = cast.owner.delete(f"{products.url}/records/{gone}")
    browser = session_client(cast.owner)
    assert "In 2 records, Product links to a record that has been deleted." in browser.post(page, form).text

    undone = ok(cast.owner.post(f"{cast.url}/runs/{deletion['X-Run-Id']}/undo"))
    assert undone["status"] == "succeeded" and browser.post(page, form).status_code == 302
    assert lines.values("Product") == [gone, kept, gone]
    ok(cast.owner.delete(f"{lines.url}/columns/{form['column']}"), 204)
    cast.owner.delete(f"{products.url}/records/{gone}")
    assert browser.post(f"{page}?empty_links", form).status_code == 302
    assert lines.values("Product") == [None, kept, None]
