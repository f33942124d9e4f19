from chatrooms.core.models import Membership
from tests.commands.automation.endpoints.clinic import FULL
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused


def kinds_told(person):
    return [each["kind"] for each in ok(person.get("/private/notifications"))["items"]]


def test_publishing_is_for_editors_and_warns_of_messages_that_show_values(clinic, cast):
    refused(clinic.publish(cast.member, kind="form"), 403, "forbidden")
    assert clinic.publish(cast.owner.api_key(), kind="form").status_code == 403
    clinic.change(more_steps=[step("assert", that="true", message="Not you, {$input.name}")])
    first, second = clinic.form(), clinic.form()
    assert first.made["warnings"] == [{"message": FULL}]
    assert first.path != second.path and len(first.path.rpartition("/")[2]) == 32
    refused(cast.member.get(f"{clinic.command_url}/endpoints"), 403, "forbidden")
    refused(clinic.publish(kind="form", dedupe="$body.id"), 422, "invalid_request")
    ok(cast.manager.delete(first.url), 204)
    assert [each["id"] for each in ok(cast.owner.get(f"{clinic.command_url}/endpoints"))["items"]] == [
        second.made["id"]
    ]
    assert (first.open().status_code, second.open().status_code) == (410, 200)


def test_only_a_change_to_inputs_output_or_messages_pauses(clinic, cast):
    hook, form, body = clinic.webhook(), clinic.form(), {"who": "Ann", "slot": clinic.late}
    ok(hook.call(body))
    clinic.change(more_steps=[step("let", "unused", value="1")])
    ok(clinic.slots.change("Time", name="When"))
    assert (hook.state, kinds_told(cast.owner)) == ("live", [])
    ok(clinic.slots.change("When", name="Time"))
    changes = [
        {"message": "{$input.slot.Doctor} is away"},
        {"more_inputs": [given("phone", required=False)]},
        {"more_steps": [step("mail", recipients=["$user"], subject="Booked", message="Hello")]},
        {"more_steps": [step("mail", recipients=["$input.name & '@example.com'"], subject="Booked", message="Hello")]},
        {"more_steps": [step("let", "fact", value="$input.slot.Time")], "output": {"fact": "$fact"}},
        {"more_steps": [step("let", "fact", value="$input.slot.Doctor")], "output": {"fact": "$fact"}},
    ]
    for change in changes:
        seen = ok(cast.owner.get(hook.url))["fingerprint"]
        clinic.change(**change)
        refused(hook.call(body), 409, "endpoint_paused")
        assert form.open().status_code == form.send("key", name="Bob", slot=clinic.late).status_code == 409
        refused(hook.replay(hook.calls()[0]), 409, "endpoint_paused")
        refused(cast.owner.post(f"{hook.url}/confirm", {"fingerprint": seen}), 409, "stale_version")
        assert [ok(cast.owner.post(f"{each.url}/confirm", {}))["state"] for each in (hook, form)] == ["live"] * 2
        ok(hook.replay(hook.calls()[0]))
    assert clinic.names == ["Ann"] * 7
    # If a worker is running, it also tells of the mails that have no address.
    assert kinds_told(cast.owner).count("endpoint_paused") == 2

    clinic.change(more_inputs=[given("room", "link", table="Slots")])
    for each in (hook, form):
        refused(cast.owner.post(f"{each.url}/confirm", {}), 422, "invalid_endpoint")


def test_a_change_to_a_called_commands_message_pauses_too(clinic, cast):
    def callee(message):
        return command(step("assert", that="true", message=message), name="Check")

    made = ok(cast.owner.post(f"{cast.url}/commands", callee("No")), 201)
    clinic.change(more_steps=[step("call", command="Check")])
    hook = clinic.webhook()
    ok(cast.owner.put(f"{cast.url}/commands/{made['id']}", callee("{first(records('Slots')).Doctor}")))
    assert (hook.state, kinds_told(cast.owner)) == ("paused", ["endpoint_paused"])
    assert len(ok(cast.owner.get(hook.url))["warnings"]) == 2


def test_plans_and_their_undoing_pause_close_and_reopen_it(clinic, cast):
    hook, body = clinic.webhook(), {"who": "Ann", "slot": clinic.late}
    changed = {"commands": [{"name": "Book", "output": {"left": "$input.slot.Left"}}]}
    ok(cast.owner.post(f"{cast.url}/plans/preview", {"plan": changed}))
    assert (hook.state, kinds_told(cast.owner)) == ("live", [])
    for plan, status in ((changed, 409), ({"commands": [{"name": "Book", "remove": True}]}, 410)):
        applied = ok(cast.owner.post(f"{cast.url}/plans", {"plan": plan}), 201)
        assert hook.call(body).status_code == status
        assert cast.owner.post(f"{cast.url}/plans/{applied['id']}/undo", {}).status_code < 300
        ok(hook.call(body))
    exported = cast.owner.get(f"{cast.url}/export")
    assert exported.status_code == 200 and hook.path.rpartition("/")[2].encode() not in exported.getvalue()
    ok(cast.owner.delete(f"/private/chatrooms/{cast.room.id}"), 204)
    refused(hook.call(body), 410, "endpoint_gone")


def test_the_publishers_rights_are_checked_each_time(clinic, cast):
    publisher, body = cast.member, {"who": "Ann", "slot": clinic.late}
    moderators = [f"{sheet.url}/moderators" for sheet in (clinic.slots, clinic.bookings)]
    for url in moderators:
        assert cast.owner.post(url, {"user_id": publisher.id}).status_code < 300
    hook = clinic.webhook(publisher)

    def stops_it(change, restore):
        ok(hook.call(body))
        change()
        refused(hook.call(body), 403, "endpoint_stopped")
        assert hook.state == "stopped"
        restore()

    membership = Membership.objects.get(chatroom=cast.room, user=publisher.user)
    stops_it(Membership.objects.filter(id=membership.id).delete, membership.save)
    stops_it(
        lambda: cast.owner.delete(f"{moderators[0]}/{publisher.id}"),
        lambda: cast.owner.post(moderators[0], {"user_id": publisher.id}),
    )
    stops_it(
        lambda: cast.owner.put(clinic.command_url, clinic.request() | {"run_if": "$user.role != 'member'"}),
        lambda: cast.owner.put(clinic.command_url, clinic.request() | {"run_if": None}),
    )
    member_url = f"/private/chatrooms/{cast.room.id}/members/{publisher.id}"
    assert cast.owner.delete(member_url).status_code < 300
    ok(cast.owner.post(f"{member_url}/hand-on", {"heir_id": cast.owner.id}), 204)
    refused(hook.call(body), 409, "endpoint_paused")
    assert ok(cast.owner.post(f"{hook.url}/confirm", {}))["publisher_id"] == str(cast.owner.id)
    ok(hook.call(body))
    assert len(clinic.names) == 4
