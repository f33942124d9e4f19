"""Whose a schedule or trigger is, and what happens to someone's work when they leave."""

import pytest

from chatrooms.core.models import User
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.engine.approvers import pass_on_stranded
from composer.workflows.models import WorkflowRun
from tests.commands.automation.shop import editable, invoke, notify, ok
from tests.commands.automation.test_schedules import add_schedule, after_its_run, make_due, spec
from tests.support.browser import session_client
from tests.support.program import wait_for
from tests.support.workflows import step, workflow


def room(cast):
    return f"/private/chatrooms/{cast.room.id}"


def remove(cast, person):
    ok(cast.manager.delete(f"{room(cast)}/members/{person.id}"))


def disable(cast, person, is_active=False):
    ok(cast.manager.patch(f"/private/users/{person.id}", {"is_active": is_active}))


def disable_in_admin(cast, person):
    form = {"username": person.username, "role": "member"}
    assert session_client(cast.root).post(f"/admin/core/user/{person.id}/change/", form).status_code == 302


def remove_in_admin(cast, person):
    row = {"id": person.user.memberships.get().id, "user": person.id, "DELETE": "on"}
    form = {"name": "Shop", "memberships-TOTAL_FORMS": 1, "memberships-INITIAL_FORMS": 1}
    form |= {f"memberships-0-{name}": value for name, value in row.items()}
    assert session_client(cast.root).post(f"/admin/core/chatroom/{cast.room.id}/change/", form).status_code == 302


def kinds(shop, person):
    return sorted(item["kind"] for item in shop.notifications(person))


def resave(person, schedule, **changes):
    same = {name: schedule[name] for name in ("command_id", "inputs", "cron")}
    return ok(person.put(schedule["url"], same | changes))["creator_id"]


def waiting_run(cast, shop, boss):
    ok(cast.owner.patch(shop.items["url"], {"member_access": "write"}))
    ok(cast.owner.put(f"{shop.items['url']}/approval", {"approver_ids": [boss.id]}))
    held = ok(cast.member.post(f"{shop.items['url']}/records", {"values": {"Name": "Tea"}}), 202)
    return f"{cast.url}/runs/{held['run_id']}"


def test_a_schedule_stays_its_owners_until_someone_changes_what_it_does(cast, shop, worker):
    schedule, member = add_schedule(shop, cast.member), str(cast.member.id)
    assert resave(cast.manager, schedule, enabled=False) == resave(cast.manager, schedule, cron="0 8 1 1 *") == member
    page = f"/rooms/{cast.room.id}/commands/{schedule['command_id']}/schedules"
    assert f"Runs as {cast.member.username}" in session_client(cast.manager).get(page).text
    make_due(schedule)
    after_its_run(cast.member, schedule)
    assert [row["Who"] for row in shop.rows(shop.log)] == [member]
    assert resave(cast.manager, schedule, inputs={"note": "'mine'"}) == str(cast.manager.id)


def test_a_manager_pauses_and_resumes_a_schedule_of_a_command_that_is_private(cast, shop):
    schedule = ok(cast.owner.post(f"{cast.url}/schedules", spec(shop.log_command(visibility="private"))))
    schedule["url"] = f"{cast.url}/schedules/{schedule['id']}"
    assert resave(cast.manager, schedule, enabled=False) == resave(cast.manager, schedule) == str(cast.owner.id)


def test_a_trigger_stays_its_owners_until_someone_changes_what_it_does(cast, shop, receiver):
    webhook = {
        "type": "webhook",
        "url": receiver.url,
        "headers": {"Authorization": "secret"},
        "body": {"a": "$row.Qty"},
    }
    trigger = shop.trigger(invoke(shop.log_command(), note="$row.Name"), notify(), webhook, when="$row.Qty>1")
    ok(cast.owner.post(f"{shop.items['url']}/moderators", {"user_id": cast.member.id}))
    for changes in {"enabled": False}, {"enabled": True}, {"name": "Renamed"}:
        saved = ok(cast.member.put(trigger["url"], editable(trigger, "url") | changes))
        assert saved == {**saved, **changes, "creator_id": str(cast.owner.id)}
    page = f"/rooms/{cast.room.id}/tables/{shop.items['id']}/settings/triggers"
    assert f"Runs as {cast.owner.username}" in session_client(cast.member).get(page).text
    changed = ok(cast.member.put(trigger["url"], editable(trigger, "url") | {"when": "$row.Qty > 2"}))
    assert changed["creator_id"] == str(cast.member.id)


@pytest.mark.parametrize("leave", [remove, disable, disable_in_admin, remove_in_admin])
def test_managers_are_told_and_decide_when_the_only_approver_leaves(cast, shop, leave):
    boss, manager = cast.person("boss", joined=True), cast.manager
    run = waiting_run(cast, shop, boss)
    ok(manager.post(f"{run}/approve"), 403)
    leave(cast, boss)
    assert kinds(shop, cast.owner) == kinds(shop, manager) == ["approval_requested", "left_behind"]
    assert ok(manager.get(run))["can_decide"]
    assert ok(manager.post(f"{run}/approve"))["status"] == "succeeded"


def test_a_run_goes_to_managers_when_its_approver_loses_their_role_and_back_when_they_regain_it(cast, shop):
    boss = cast.department_manager
    run = waiting_run(cast, shop, boss)
    for role, deciders in ("member", [cast.owner]), ("department_manager", [boss]):
        ok(cast.manager.patch(f"/private/users/{boss.id}", {"role": role}))
        assert [each for each in (cast.owner, boss) if each.get(run).json().get("can_decide")] == deciders


def test_a_manager_does_not_decide_their_own_run_in_a_leavers_place(cast, shop):
    boss = cast.person("boss", joined=True)
    run = waiting_run(cast, shop, boss)
    ok(cast.owner.put(f"{room(cast)}/owners/{cast.member.id}"))
    remove(cast, boss)
    ok(cast.member.post(f"{run}/approve"), 403)


def test_a_run_that_was_stranded_unnoticed_is_passed_on(cast, shop):
    boss = cast.person("boss", joined=True)
    run = waiting_run(cast, shop, boss)
    User.objects.filter(id=boss.id).update(is_active=False)
    pass_on_stranded()
    assert ok(cast.owner.get(run))["can_decide"]


@pytest.mark.parametrize("leave", [remove, disable])
def test_managers_are_told_of_a_leavers_schedule_and_take_it_over(cast, shop, worker, leave):
    schedule = add_schedule(shop, cast.member)
    leave(cast, cast.member)
    (told,) = shop.notifications(cast.owner)
    assert cast.member.username in told["message"] and "Write log" in told["message"]
    make_due(schedule)
    wait_for(lambda: kinds(shop, cast.manager) == kinds(shop, cast.owner) == ["automation_failed", "left_behind"])
    assert resave(cast.owner, schedule, enabled=False) == str(cast.member.id)
    assert resave(cast.owner, schedule) == str(cast.owner.id)


def test_all_that_a_leaver_owns_is_listed_and_works_for_their_heir(cast, shop, worker, server):
    leaver, heir = cast.owner, cast.person("heir", joined=True)
    command = shop.log_command("Secret plan", visibility="private")
    schedule = ok(leaver.post(f"{cast.url}/schedules", spec(command)))
    trigger = shop.trigger(invoke(command, note="$row.Name"))
    run = waiting_run(cast, shop, leaver)
    asking = workflow(step("ask", "human_input"), name="asking")
    ok(leaver.post(f"{cast.url}/workflows", {"yaml": asking}))
    body = {"prompt": "a", "workflow": "asking", "chatroomId": str(cast.room.id)}
    with leaver.http(server).stream("POST", "/api/chat", json=body) as stream:
        next(line for line in stream.iter_lines() if "HUMAN_INPUT_REQUEST" in line)

    person = f"{room(cast)}/members/{leaver.id}"
    assert sorted((each["kind"], each["name"]) for each in ok(cast.manager.get(f"{person}/owned"))["items"]) == [
        *[("approval_rule", "Items"), ("chatroom", "Shop"), ("command", ""), ("schedule", "Secret plan")],
        *[("table", "Items"), ("table", "Log"), ("trigger", "Watch"), ("workflow", "asking")],
        ("workflow_run", "asking"),
    ]
    assert (
        ok(cast.manager.post(f"{person}/hand-on", {"heir_id": heir.id}), 409)["detail"]["error"] == "still_has_access"
    )
    disable(cast, leaver)
    ok(cast.member.post(f"{person}/hand-on", {"heir_id": cast.member.id}), 403)
    for nobody in leaver, cast.colleague, cast.outsider:
        ok(cast.manager.post(f"{person}/hand-on", {"heir_id": nobody.id}), 422)
    ok(cast.manager.post(f"{person}/hand-on", {"heir_id": heir.id}))

    assert ok(cast.manager.get(f"{person}/owned"))["items"] == []
    assert kinds(shop, heir) == ["approval_requested", "automation_paused", "automation_paused", "handed_on"]
    assert WorkflowRun.objects.get(chatroom=cast.room).status == "stopped"
    ok(cast.manager.post(f"{run}/approve"), 403)
    ok(heir.put(trigger["url"], editable(trigger, "url")))
    resave(heir, schedule | {"url": f"{cast.url}/schedules/{schedule['id']}"})
    ok(heir.post(f"{run}/approve"))
    make_due(schedule)
    log = f"{shop.log['url']}/records"
    wait_for(lambda: [row["values"]["Who"] for row in ok(heir.get(log))["items"]] == [str(heir.id)] * 2)


def test_nothing_acts_as_the_heir_until_they_resume_it(cast, shop):
    leaver, heir = cast.owner, cast.member
    command = shop.log_command()
    schedules = [ok(leaver.post(f"{cast.url}/schedules", spec(command) | {"enabled": on})) for on in (True, False)]
    shop.trigger(invoke(command, note="$row.Name"))
    shop.trigger(notify(), name="Tell")
    disable(cast, leaver)
    ok(cast.manager.post(f"{room(cast)}/members/{leaver.id}/hand-on", {"heir_id": heir.id}))

    handed = ok(heir.get(f"{cast.url}/schedules"))["items"]
    assert [(each["enabled"], each["next_run_at"]) for each in handed] == [(False, None)] * 2
    triggers = ok(heir.get(f"{shop.items['url']}/triggers"))["items"]
    assert [each["name"] for each in triggers if each["enabled"]] == ["Tell"]
    ok(heir.post(f"{shop.items['url']}/records", {"values": {"Name": "Tea"}}))
    assert [each.handler for each in Delivery.objects.filter(room_id=cast.room.id)] == ["trigger.notify"]

    first, second = (each | {"url": f"{cast.url}/schedules/{each['id']}"} for each in schedules)
    assert resave(cast.manager, first, enabled=False, cron="0 8 1 1 *") == str(heir.id)
    assert resave(cast.manager, first) == str(cast.manager.id)
    assert resave(heir, second) == resave(cast.manager, second) == str(heir.id)


def test_nothing_is_handed_to_someone_who_could_not_run_it(cast, shop, receiver):
    leaver = cast.person("leaver", joined=True)
    ok(cast.owner.put(f"{room(cast)}/owners/{leaver.id}"))
    table = shop.table("Theirs", by=leaver, Name="text")
    shop.trigger({"type": "webhook", "api_tool_id": shop.tool(receiver.url)["id"]}, table=table, by=leaver)
    remove(cast, leaver)
    person = f"{room(cast)}/members/{leaver.id}"
    refusal = ok(cast.owner.post(f"{person}/hand-on", {"heir_id": cast.member.id}), 422)
    assert "could not run “Watch”" in refusal["detail"]["message"]
    assert [each["kind"] for each in ok(cast.owner.get(f"{person}/owned"))["items"]] == ["table", "trigger"]
