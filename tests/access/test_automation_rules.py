import pytest
from django.utils import timezone

from commands.automation.schedules.schedules import plan_next_run
from tests.access.commanding import ACCOUNTS, save
from tests.access.sales import set_rules
from tests.commands.automation.shop import invoke, notify
from tests.support.program import wait_for
from tests.support.tables import column, ok, refused

FLAG = {"name": "flag", "type": "boolean"}
CHECKERS = "in_group('Checkers')"


def trigger(sales, *actions, by=None, **fields):
    spec = {"name": "Watch", "on": "created", "actions": actions or [notify(recipients=["$user"])], **fields}
    return (by or sales.cast.owner).post(f"{sales.orders.url}/triggers", spec)


def schedule(sales, by, command, **inputs):
    spec = {"command_id": command["id"], "cron": "0 9 * * *", "inputs": inputs}
    return f"{sales.cast.url}/schedules/{ok(by.post(f'{sales.cast.url}/schedules', spec), 201)['id']}"


def approval_rule(sales):
    sales.orders.gate(on=["insert"], approver_ids=[str(sales.rep.id)], when=CHECKERS)
    return f"{sales.orders.url}/approval"


HOLDERS = {
    "command": lambda sales: save(sales, output={"is": CHECKERS})["url"],
    "run_if": lambda sales: save(sales, run_if=CHECKERS)["url"],
    "trigger": lambda sales: f"{sales.orders.url}/triggers/{ok(trigger(sales, when=CHECKERS), 201)['id']}",
    "message": lambda sales: (
        f"{sales.orders.url}/triggers/" + ok(trigger(sales, notify(f"{{{CHECKERS}}}", ["$user"])), 201)["id"]
    ),
    "approval": approval_rule,
    "schedule": lambda sales: schedule(sales, sales.cast.owner, save(sales, inputs=[FLAG]), flag=CHECKERS),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_what_names_a_group_holds_on_to_it_and_follows_its_name(sales, holder):
    owner, group = sales.cast.owner, f"{sales.cast.url}/groups/{sales.group('Checkers')}"
    url = HOLDERS[holder](sales)
    sales.orders.add_column("Later")
    refused(owner.delete(group), 409, "in_use")
    ok(owner.patch(group, {"name": "Auditors"}))
    assert "in_group('Auditors')" in owner.get(url).content.decode()
    ok(owner.delete(url), 204)
    ok(owner.delete(group), 204)


def test_whoever_leaves_the_room_leaves_its_groups(sales):
    owner, members = sales.cast.owner, f"/private/chatrooms/{sales.cast.room.id}/members"
    group = sales.group("Everyone", sales.rep, sales.accountant, sales.cast.manager)
    assert owner.delete(f"{members}/{sales.accountant.id}").status_code < 300
    assert owner.post(members, {"user_id": str(sales.accountant.id)}).status_code < 300
    assert sales.customers.rows(sales.accountant) == []
    left = ok(owner.get(f"{sales.cast.url}/groups/{group}"))["user_ids"]
    assert set(left) == {str(sales.rep.id), str(sales.cast.manager.id)}


def test_run_if_is_checked_again_when_a_schedule_or_a_trigger_acts(sales, worker):
    owner, log = sales.cast.owner, sales.table("Log", column("Note"))
    group = f"{sales.cast.url}/groups/{sales.group('Checkers', owner)}"
    command = save(sales, steps=[{"kind": "insert", "table": "Log", "values": {"Note": "'ran'"}}], run_if=CHECKERS)
    url = schedule(sales, owner, command)
    ok(trigger(sales, invoke(command)), 201)
    sales.orders.add({"Item": "first"})
    wait_for(log.rows)
    ok(owner.patch(group, {"user_ids": []}))
    sales.orders.add({"Item": "second"})
    plan_next_run(ok(owner.get(url))["id"], timezone.now())
    wait_for(lambda: len(ok(owner.get("/private/notifications"))["items"]) == 2)
    assert ok(owner.get(url))["last_error"].endswith("Command not found.")
    assert len(log.rows()) == 1


@pytest.mark.parametrize("cell", ["$row.Customer.Note", "$row.Customer.Nott", "$row.[Their note]"])
def test_a_moderator_cannot_read_around_another_tables_rules(sales, cell):
    ok(sales.cast.owner.post(f"{sales.orders.url}/moderators", {"user_id": str(sales.rep.id)}), 201)
    sales.orders.add_column("Their note", "computed", expression="$row.Customer.Note")
    ok(set_rules(sales.customers, columns={"Note": {"read": ACCOUNTS}}))
    test, rule = f"{cell} = 'pays late'", {"on": ["insert"], "approver_ids": [str(sales.rep.id)]}
    for response in [
        trigger(sales, notify(f"{{{cell}}}", ["$user"]), by=sales.rep),
        trigger(sales, when=test, by=sales.rep),
        sales.rep.put(f"{sales.orders.url}/approval", rule | {"when": test}),
    ]:
        assert response.status_code in (403, 422)
        assert "forbidden" in response.content.decode()
        assert "Note" not in response.content.decode()
    ok(trigger(sales, when="$row.Price > 1", by=sales.rep), 201)
