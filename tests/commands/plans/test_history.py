from tests.support.tables import column, ok, refused

STEPS = [{"kind": "insert", "table": "Orders", "values": {"Note": "'new'"}}]


def history(cast, by=None, **query):
    return ok((by or cast.owner).get(f"{cast.url}/plans", query))


def texts(cast, by=None):
    return [[change["text"] for change in entry["changes"]] for entry in history(cast, by)["items"]][::-1]


def command(cast, by, name, **settings):
    body = {"name": name, "definition": {"version": 2, "steps": STEPS}, **settings}
    return ok(by.post(f"{cast.url}/commands", body), 201)


def test_changes_by_hand_are_listed_beside_plans(cast, sheet):
    orders = sheet("Orders", column("Note"), column("Code"))
    ok(orders.change("Code", name="Number", type="integer"))
    ok(orders.change("Number", required=False))
    refused(orders.change("Note", type="nonsense"), 422, "invalid_request")
    orders.add({"Note": "Records are under Runs"})
    saved = command(cast, cast.owner, "Add")
    plan = {"title": "Track status", "tables": [{"name": "Orders", "columns": [column("Status")]}]}
    applied = ok(cast.owner.post(f"{cast.url}/plans", {"plan": plan}), 201)
    ok(cast.owner.post(f"{cast.url}/plans/preview", {"plan": {"tables": [{"name": "Sales", "was": "Orders"}]}}))
    orders.gate(approver_ids=[cast.member.id])
    ok(cast.owner.delete(f"{cast.url}/commands/{saved['id']}"), 204)
    ok(cast.owner.post(f"{cast.url}/groups", {"name": "Accounts"}), 201)
    assert texts(cast) == [
        ["Add the table “Orders”"],
        ["Rename the column “Code” of “Orders” to “Number”, and change it"],
        ["Add the command “Add”"],
        ["Add the column “Status” to “Orders”"],
        ["Add the approval rule of “Orders”"],
        ["Remove the command “Add”"],
        ["Add the group “Accounts”"],
    ]
    entries = history(cast)["items"]
    assert [entry["id"] for entry in entries if entry["can_undo"]] == [applied["id"]]
    assert entries[-2]["changes"][0]["details"] == ["Type: Text → Whole number"]
    refused(cast.owner.post(f"{cast.url}/plans/{entries[0]['id']}/undo"), 409, "not_undoable")
    ok(cast.owner.post(f"{cast.url}/plans/{applied['id']}/undo"))
    undone = ok(cast.owner.get(f"{cast.url}/plans/{applied['id']}", {"language": "zh-hant"}))
    assert (undone["title"], undone["undone_by_name"], undone["can_undo"]) == (
        "Track status",
        cast.owner.user.name,
        False,
    )
    assert undone["changes"][0]["text"] == "在「Orders」新增欄位「Status」"


def test_giving_up_a_table_is_not_listed_as_removing_it(cast, sheet):
    notes = sheet("Notes", column("Text"), member_access="none")
    ok(cast.owner.patch(notes.url, {"moderator_ids": [cast.member.id]}))
    ok(cast.member.patch(notes.url, {"moderator_ids": []}))
    [change] = history(cast)["items"][0]["changes"]
    assert (change["text"], change["fields"]) == ("Change the table “Notes”", ["moderators"])


def test_a_member_learns_nothing_of_what_is_hidden_from_them(cast, sheet):
    orders = sheet("Orders", column("Note"), column("Margin"))
    ok(cast.owner.put(f"{orders.url}/access", {"columns": {"Margin": {"read": "false"}}}))
    ok(orders.change("Margin", name="Kickback"))
    payroll = sheet("Payroll", column("Salary"), member_access="none")
    command(cast, cast.owner, "Private one")
    command(cast, cast.owner, "Barred one", visibility="chatroom", run_if="false")
    plan = {
        "title": "Bonuses",
        "tables": [{"name": name, "columns": [column("Extra")]} for name in ("Orders", "Payroll")],
    }
    ok(cast.owner.post(f"{cast.url}/plans", {"plan": plan}), 201)
    ok(cast.owner.delete(orders.column_url("Kickback")), 204)
    ok(cast.owner.delete(payroll.url), 204)
    assert texts(cast, cast.member) == [["Add the table “Orders”"], ["Add the column “Extra” to “Orders”"]]
    first = history(cast, cast.member, limit=1)
    second = history(cast, cast.member, limit=1, cursor=first["next_cursor"])
    assert second["next_cursor"] is None
    assert not [word for word in ("Margin", "Kickback", "Payroll", "Bonuses") if word in str([first, second])]
    refused(cast.member.get(f"{cast.url}/plans/{history(cast)['items'][0]['id']}"), 404, "not_found")
    assert "Private one" not in str(history(cast, cast.manager))
