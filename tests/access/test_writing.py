import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.access.sales import set_rules
from tests.support.tables import column, ok, refused
from tests.support.writing import run_url

ASK = "Ask Accounts."
OWN = "$row.Rep = $user"


def send(sheet, by, text, **options):
    return by.upload(f"{sheet.url}/import", {"file": SimpleUploadedFile("rows.csv", text.encode()), **options})


def answer(response):
    return response.status_code, response.content


def forbidden(response):
    detail = refused(response, 403, "forbidden")
    assert detail["message"] == ASK
    return detail


@pytest.fixture
def shared(sales):
    """Everyone reads every customer, and writes their own."""
    ok(set_rules(sales.customers, write=OWN, columns={"Credit": {"write": "false"}}, message=ASK))
    return sales


def test_the_write_rule_holds_before_and_after(shared):
    customers, rep = shared.customers, shared.rep
    mine, theirs = {"Rep": str(rep.id)}, {"Rep": str(shared.other_rep.id)}
    stored = customers.records()
    forbidden(customers.patch(shared.other, mine, rep))
    forbidden(customers.patch(shared.other, {}, rep))
    forbidden(customers.patch(shared.own, theirs, rep))
    forbidden(customers.delete(shared.other, rep))
    forbidden(customers.write(theirs, rep))
    forbidden(customers.write({}, rep))
    assert forbidden(customers.bulk([mine] * 150 + [theirs], rep))["row"] == 151
    assert customers.records() == stored
    ok(customers.patch(shared.own, {"Note": "calls"}, rep))
    ok(customers.bulk([mine] * 150, rep), 201)
    ok(customers.delete(ok(customers.write(mine, rep), 201)["id"], rep), 204)


def test_a_read_only_column_takes_only_the_value_that_it_has(shared):
    customers, rep = shared.customers, shared.rep
    ok(customers.patch(shared.own, {"Credit": 10, "Note": "calls"}, rep))
    ok(customers.write({"Rep": str(rep.id), "Credit": None}, rep), 201)
    forbidden(customers.patch(shared.own, {"Credit": 11}, rep))
    forbidden(customers.patch(shared.own, {"Credit": None}, rep))
    forbidden(customers.write({"Rep": str(rep.id), "Credit": 1}, rep))


def test_a_rule_that_fails_means_no(sales):
    ok(set_rules(sales.customers, write="$row.Credit * 4 > 0", message=ASK))
    forbidden(sales.customers.patch(sales.other, {"Credit": 1}, sales.rep))
    forbidden(sales.customers.patch(sales.own, {"Credit": 2**62}, sales.rep))
    ok(sales.customers.patch(sales.own, {"Credit": 1}, sales.rep))


def test_a_write_cannot_grant_itself_the_right(sales):
    teams = sales.table("Teams", column("Lead", "user"), column("Parent", "link", table="Teams"))
    (top,) = teams.add({})
    ok(teams.patch(top, {"Parent": top}))
    ok(set_rules(teams, write="$row.Parent.Lead = $user", message=ASK))
    forbidden(teams.patch(top, {"Lead": str(sales.rep.id)}, sales.rep))


@pytest.mark.parametrize("headers", [{}, {"If-Match": "1"}, {"If-Match": "7"}])
def test_a_hidden_record_is_written_as_a_missing_one(sales, headers):
    customers, rep = sales.customers, sales.rep
    for write in (
        lambda id_: customers.patch(id_, {"Rep": str(rep.id)}, rep, headers=headers),
        lambda id_: customers.delete(id_, rep, headers=headers),
    ):
        assert answer(write(sales.other)) == answer(write(999))
        refused(write(999), 404, "not_found")


def test_a_repeat_does_not_show_a_record_that_is_hidden_by_now(sales):
    def repeat():
        return sales.customers.patch(sales.own, {"Note": "calls"}, sales.rep, headers={"Idempotency-Key": "k"})

    ok(repeat())
    ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
    refused(repeat(), 404, "not_found")


@pytest.mark.parametrize("rules", [{}, {"write": "$row.Customer.Credit > 5"}])
def test_a_link_to_a_hidden_record_is_refused_as_one_to_a_missing_record(sales, rules):
    orders, rep = sales.orders, sales.rep
    ok(set_rules(orders, **rules))
    for write in (
        lambda id_: orders.write({"Customer": id_}, rep),
        lambda id_: orders.patch(sales.other_order, {"Customer": id_}, rep),
        lambda id_: orders.bulk([{"Customer": sales.own}, {"Customer": id_}], rep),
        lambda id_: send(orders, rep, f"Item,Customer\njam,id:{id_}\n"),
    ):
        assert answer(write(sales.other)) == answer(write(999))
        assert refused(write(999), 409, "constraint_violation")["message"].endswith(
            refused(orders.write({"Customer": 999}), 409, "constraint_violation")["message"]
        )


def test_saving_what_reads_as_empty_erases_nothing(sales):
    orders, rep = sales.orders, sales.rep
    ok(set_rules(orders, columns={"Cost": {"read": "$row.Item = 'tea'"}}, message=ASK))
    stored = orders.records()
    ok(orders.patch(sales.other_order, orders.rows(rep)[1], rep))
    exported = b"".join(rep.get(f"{orders.url}/export").streaming_content).decode()
    for blanks in ({}, {"blanks": "clear"}):
        assert ok(send(orders, rep, exported, key="Item", **blanks))["updated"] == 0
    for guess in (6, 5):
        forbidden(orders.patch(sales.other_order, {"Cost": guess}, rep))
        assert forbidden(send(orders, rep, f"Item,Cost\nflour,{guess}\n", key="Item"))["row"] == 2
    assert orders.records() == stored
    ok(orders.patch(sales.own_order, {"Customer": None, "Cost": None}, rep))
    assert orders.rows()[0] == {"Item": "tea", "Customer": None, "Price": 9, "Cost": None}


def test_a_taken_value_is_told_only_to_a_write_that_the_rules_allow(sales):
    customers, rep = sales.customers, sales.rep
    ok(customers.change("Name", unique=True))
    for write in (lambda values: customers.write(values, rep), lambda values: customers.bulk([values], rep)):
        refused(write({"Name": "Hill Bakery"}), 403, "forbidden")
        refused(write({"Name": "Hill Bakery", "Rep": str(rep.id)}), 409, "constraint_violation")
    refused(customers.patch(sales.own, {"Name": "Hill Bakery", "Rep": None}, rep), 403, "forbidden")


def test_a_required_hidden_column_is_not_named(sales):
    ok(sales.orders.change("Cost", required=True))
    assert "Cost" not in str(refused(sales.orders.write({"Item": "jam"}, sales.rep), 409, "constraint_violation"))


def test_an_import_matches_only_what_can_be_seen(sales):
    customers, rep = sales.customers, sales.rep
    for name in ("Hill Bakery", "hill bakery", "Nobody"):
        report = ok(send(customers, rep, f"Name,Rep,Note\n{name},{rep.id},\n", key="Name", preview="true"))
        assert (report["inserted"], report["updated"]) == (1, 0)
    assert ok(send(customers, rep, "Name,Note\nHarbour Cafe,calls\n", key="Name"))["updated"] == 1
    refused(send(customers, rep, "Name,Note\nHill Bakery,calls\n", key="Name", preview="true"), 403, "forbidden")
    assert "matches no" in ok(send(sales.orders, rep, "Item,Customer\njam,Hill Bakery\n"), 422)["detail"]["message"]
    assert refused(send(sales.orders, rep, "Item,Cost\njam,3\n"), 422, "column_mismatch")["choices"] == [
        "Customer",
        "Price",
    ]


def test_an_import_does_not_match_on_a_hidden_cell(sales):
    ok(set_rules(sales.orders, columns={"Cost": {"read": "$row.Item = 'tea'"}}))
    report = ok(send(sales.orders, sales.rep, "Item,Cost\ntea,4\ntea,6\n", key="Cost"))
    assert (report["inserted"], report["updated"]) == (1, 0)


def test_an_import_links_its_own_rows_under_a_rule_that_follows_them(sales):
    teams = sales.table("Teams", column("Name"), column("Lead", "user"), column("Parent", "link", table="Teams"))
    ok(set_rules(teams, read="$row.Lead = $user or $row.Parent.Lead = $user"))
    ok(send(teams, sales.rep, f"Name,Lead,Parent\nNorth,,All\nAll,{sales.rep.id},\n"))
    assert teams.values("Parent", sales.rep) == [2, None]


def test_a_held_edit_is_checked_again_when_it_is_approved(shared):
    shared.customers.gate(approver_ids=[str(shared.accountant.id)], on=["update"], when="$row.Note = 'calls'")
    forbidden(shared.customers.patch(shared.other, {"Note": "calls"}, shared.rep))
    held = run_url(shared.cast, shared.customers.patch(shared.own, {"Note": "calls"}, shared.rep))
    ok(shared.customers.patch(shared.own, {"Rep": None}))
    refused(shared.accountant.post(f"{held}/approve", {}), 403, "forbidden")
    assert shared.customers.values("Note")[0] == "pays early"


def test_an_undo_is_held_to_the_rules(shared):
    customers, rep = shared.customers, shared.rep

    def undo(response):
        return rep.post(f"{run_url(shared.cast, response)}/undo", {})

    forbidden(undo(customers.patch(shared.other, {"Note": "calls"})))
    forbidden(undo(customers.patch(shared.own, {"Credit": 11})))
    forbidden(undo(customers.patch(shared.other, {"Rep": str(rep.id)})))
    forbidden(undo(customers.write({})))
    forbidden(undo(customers.delete(customers.add({})[0])))
    ok(undo(customers.patch(shared.own, {"Note": "calls"}, rep)))
    ok(undo(customers.bulk([{"Rep": str(rep.id)}] * 150, rep)))


def test_undoing_a_delete_brings_back_hidden_cells_without_showing_them(sales):
    stored = sales.orders.records()
    deleted = run_url(sales.cast, sales.orders.delete(sales.other_order, sales.rep))
    (effect,) = ok(sales.rep.post(f"{deleted}/undo", {}))["effects"]
    assert effect["after"] == {"Item": "flour", "Customer": None, "Price": 7}
    assert sales.orders.records() == stored


def test_an_undo_conflict_names_nothing_hidden(sales):
    made = sales.orders.write({"Item": "jam"}, sales.rep)
    ok(sales.orders.patch(made.json()["id"], {"Cost": 3}))
    conflict = refused(sales.rep.post(f"{run_url(sales.cast, made)}/undo", {}), 409, "undo_conflict")
    assert "Cost" not in str(conflict)
    assert "run_id" not in conflict["rows"][0]

    made = sales.customers.write({"Rep": str(sales.rep.id)}, sales.rep)
    ok(sales.customers.patch(made.json()["id"], {"Name": "Dune Deli", "Rep": None}))
    hidden = sales.rep.post(f"{run_url(sales.cast, made)}/undo", {})
    ok(sales.customers.delete(made.json()["id"]), 204)
    assert answer(hidden) == answer(sales.rep.post(f"{run_url(sales.cast, made)}/undo", {}))
    refused(hidden, 403, "forbidden")


def test_a_refusal_with_no_message_names_the_open_columns_that_decide(sales):
    ok(set_rules(sales.customers, write=f"{OWN} and $row.Credit > 0", columns={"Credit": {"read": "false"}}))
    refusal = refused(sales.customers.write({"Note": "nobody's"}, by=sales.rep), 403, "forbidden")
    assert refusal["message"].endswith("They depend on Rep.")
