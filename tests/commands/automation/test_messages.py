"""Commands and triggers that notify and mail, to a real SMTP server."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.models import F

from chatrooms.jobs.outbox.handlers import Message, Retry
from commands.automation.messages import rate
from commands.automation.models import MailTurn
from tests.commands.automation.shop import editable, notify, ok
from tests.support.mail import give_address, new_address
from tests.support.program import wait_for

SELL = [
    {"kind": "insert", "name": "item", "table": "Items", "values": {"Name": "$input.to", "Owner": "$user"}},
    {"kind": "notify", "recipients": "$user", "message": "Sold {$item.id}"},
    {
        "kind": "mail",
        "recipients": ["$item.Name", "[$user, $user]"],
        "subject": "Order {$input.note}",
        "message": "Dear {$item.Name}",
    },
    {"kind": "assert", "that": "$input.note != 'bad'", "message": "No"},
]
INPUTS = [{"name": "to", "type": "text"}, {"name": "note", "type": "text"}]


def mail(recipients="$row.Name", subject="About {$row.Name}", message="{$row.Qty} left"):
    return {"type": "mail", "recipients": recipients, "subject": subject, "message": message}


def run(shop, command, how="execute", by=None, **inputs):
    return (by or shop.cast.owner).post(f"{shop.url}/commands/{command['id']}/{how}", {"inputs": inputs})


def test_a_trial_shows_what_the_real_run_then_sends(shop, cast, smtp, worker):
    command, buyer, own = shop.command("Sell", INPUTS, SELL), new_address(), give_address(cast.owner)
    shop.trigger(
        mail(["office@example.com"], "New: {$row.id}", "Hello"), notify("Yours"), when="not is_empty($row.Name)"
    )
    inputs = {"to": f" {buyer} ", "note": "1\r\nBcc: thief@example.com"}
    shown = ok(run(shop, command, "dry-run", **inputs))["messages"]
    assert run(shop, command, to=buyer, note="bad").status_code == 409
    assert not shop.deliveries.exists()
    subject, name = "Order 1 Bcc: thief@example.com", cast.owner.username
    assert {(each["kind"], *each["to"], each["subject"], each["text"], each["trigger"]) for each in shown} == {
        ("notify", name, "", "Sold 1", None),
        ("mail", buyer, subject, f"Dear  {buyer} ", None),
        ("mail", name, subject, f"Dear  {buyer} ", None),
        ("mail", "office@example.com", "New: 1", "Hello", "Watch"),
        ("notify", name, "", "Yours", "Watch"),
    }
    real = ok(run(shop, command, **inputs))
    assert "messages" not in real
    assert {each.status for each in shop.settled()} == {"delivered"}
    for address in (buyer, own):
        (sent,) = smtp.to(address)
        assert (sent.recipients, sent.subject, sent.text) == ([address], subject, f"Dear  {buyer} \n")
    assert len(smtp.to("office@example.com")) == 1
    assert len(shop.notifications()) == 2


def test_a_run_that_waits_sends_only_when_approved(shop, cast, smtp, worker):
    command, buyer = shop.command("Sell", INPUTS, SELL), new_address()
    ok(cast.owner.put(f"{shop.items['url']}/approval", {"approver_ids": [str(cast.manager.id)]}))
    waiting = ok(run(shop, command, to=buyer, note="1"), 202)
    assert not shop.deliveries.exists()
    ok(cast.manager.post(f"{shop.url}/runs/{waiting['run_id']}/approve", {}))
    shop.settled()
    assert len(smtp.to(buyer)) == 1


def test_undoing_a_run_stops_mail_that_waits_for_the_server(shop, cast, smtp, worker):
    command, buyer = shop.command("Sell", INPUTS, SELL), new_address()
    smtp.stop()
    run_id = ok(run(shop, command, to=buyer, note="1"))["run_id"]
    wait_for(lambda: "could not be reached" in shop.deliveries.get(payload__to=buyer).result)
    ok(cast.owner.post(f"{shop.url}/runs/{run_id}/undo"))
    smtp.start()
    shop.settled()
    assert smtp.to(buyer) == []


def test_a_bad_address_fails_alone_and_is_told_to_the_author_only(shop, cast, smtp, worker):
    command, own = shop.command("Sell", INPUTS, SELL), give_address(cast.member)
    bad = "a@example.com\nBcc: b@example.com"
    problems = {each["problem"] for each in ok(run(shop, command, "dry-run", to=bad, note="1"))["messages"]}
    assert problems == {None, f"“{bad}” is not one email address.", f"{cast.owner.username} has no email address."}
    run_id = ok(run(shop, command, by=cast.member, to=bad, note="1"))["run_id"]
    assert sorted(each.status for each in shop.settled()) == ["delivered", "delivered", "failed"]
    assert len(smtp.to(own)) == 1
    assert [each["message"] for each in shop.notifications()] == [
        f"A mail of Sell was not sent: “{bad}” is not one email address."
    ]
    assert ok(cast.member.get(f"{shop.url}/runs/{run_id}"))["deliveries"] == []


def test_with_email_off_a_trial_says_so(shop, settings):
    settings.EMAIL_URL = ""
    shown = ok(run(shop, shop.command("Sell", INPUTS, SELL), "dry-run", to="a@example.com", note="1"))["messages"]
    assert "Email is off on this installation." in [each["problem"] for each in shown]


def test_a_trial_hides_triggers_from_those_who_do_not_moderate(shop, cast):
    command = shop.command("Sell", INPUTS, SELL[:1] + SELL[3:])
    shop.trigger(mail())
    assert "messages" in ok(run(shop, command, "dry-run", to="a@example.com", note="1"))
    assert "messages" not in ok(run(shop, command, "dry-run", by=cast.manager, to="a@example.com", note="1"))


def test_a_command_that_only_sends_is_not_read_only_and_has_a_limit(shop, cast):
    each = {"kind": "mail", "recipients": "'a' & text($item) & '@example.com'", "subject": "S", "message": "M"}
    loop = {"kind": "for_each", "in": "range(1, $input.n)", "steps": [each]}
    command = shop.command("Spam", [{"name": "n", "type": "integer"}], [loop])
    assert run(shop, command, by=cast.owner.api_key(read_only=True), n=1).status_code == 403
    trial = ok(run(shop, command, "dry-run", n=1000))
    assert (len(trial["messages"]), trial["more_messages"]) == (20, True)
    assert "at most 1,000 mails" in run(shop, command, n=1001).text
    assert not shop.deliveries.exists()


@pytest.mark.parametrize(
    ("step", "path"),
    [
        ({"kind": "notify", "recipients": ["a@example.com"]}, "recipients[0]"),
        ({"kind": "notify", "recipients": []}, "recipients"),
        ({"kind": "mail", "recipients": "1", "subject": "S"}, "recipients"),
        ({"kind": "mail", "recipients": "$user", "subject": "{$nothing}"}, "subject"),
    ],
)
def test_the_checker_names_the_fault(shop, cast, step, path):
    request = {"name": "X", "definition": {"version": 2, "steps": [step | {"message": "M"}]}}
    errors = ok(cast.owner.post(f"{shop.url}/commands/validate", request))["errors"]
    assert errors
    assert all(error["path"].startswith(f"definition.steps[0].{path}") for error in errors)


def test_steps_and_actions_follow_a_renamed_column(shop, cast):
    steps = [SELL[0], SELL[2] | {"subject": "{$item.Name}"}, SELL[3]]
    command, trigger = shop.command("Sell", INPUTS, steps), shop.trigger(mail(["$row.Name", "b@example.com"]))
    column = next(each for each in shop.items["columns"] if each["name"] == "Name")
    ok(cast.owner.patch(f"{shop.items['url']}/columns/{column['id']}", {"name": "Email"}))
    step = ok(cast.owner.get(f"{shop.url}/commands/{command['id']}"))["definition"]["steps"][1]
    assert (step["recipients"][0], step["subject"]) == ("$item.Email", "{$item.Email}")
    assert ok(cast.owner.get(trigger["url"]))["actions"] == [
        mail(["$row.Email", "b@example.com"], "About {$row.Email}")
    ]


def test_mail_over_the_rate_waits_and_pausing_its_trigger_stops_it(shop, cast, smtp, worker, settings):
    trigger, (first, second) = shop.trigger(mail()), (new_address(), new_address())
    shop.add(Name=first, Qty=1)
    shop.settled()
    (turn,) = turns = MailTurn.objects.filter(room_id=cast.room.id)
    others = range(settings.COMPOSER_MAILS_PER_HOUR - 1)
    MailTurn.objects.bulk_create(MailTurn(uuid4(), turn.company_id, turn.room_id, turn.taken_at) for _ in others)

    def waiting(address):
        shop.add(Name=address, Qty=2)
        held = shop.deliveries.filter(status="pending", payload__to=address)
        wait_for(lambda: "a room can send 200 mails an hour" in "".join(held.values_list("result", flat=True)))
        return held

    held, stopped = waiting(second), waiting(third := new_address())
    assert held.get().due_at - turn.taken_at >= timedelta(hours=1)
    turns.update(taken_at=F("taken_at") - timedelta(hours=1))
    held.update(due_at=turn.taken_at)
    assert smtp.wait_for(second)[0].text == "2 left\n"
    ok(cast.owner.put(trigger["url"], editable(trigger, "url") | {"enabled": False}))
    stopped.update(due_at=turn.taken_at)
    shop.settled()
    assert smtp.to(third) == []


def test_more_rooms_do_not_raise_a_companys_rate(cast, settings):
    settings.COMPOSER_MAILS_PER_HOUR = 1

    def take_in_a_new_room():
        room = ok(cast.owner.post("/private/chatrooms", {"name": "Another"}))
        rate.take_turn(message := Message(uuid4(), room["id"], None, "", {}, 0, 1))
        # The same mail, tried again.
        rate.take_turn(message)

    for _ in range(rate.ROOMS_AT_FULL_RATE):
        take_in_a_new_room()
    with pytest.raises(Retry, match="a company can send 5 mails an hour"):
        take_in_a_new_room()


def test_a_plan_warns_of_mail_and_says_it_in_words(shop, cast):
    trigger = {
        "name": "Remind",
        "date": {"value": "$row.Due", "days_before": 3},
        "actions": [mail("<user:$me>", "S", "M")],
    }
    table = {"name": "Items", "columns": [{"name": "Due", "type": "date"}], "triggers": [trigger]}
    step = {"kind": "mail", "recipients": ["<user:$me>", "b@example.com"], "subject": "Hi", "message": "There"}
    plan = {"tables": [table], "commands": [{"name": "Greet", "definition": {"version": 2, "steps": [step]}}]}
    preview = ok(cast.owner.post(f"{shop.url}/plans/preview", {"plan": plan}))
    changes = {each["kind"]: each for each in preview["changes"]}
    assert all("sends_mail" in changes[kind]["risks"] for kind in ("trigger", "command"))
    assert "When: 3 days before Due" in changes["trigger"]["details"]
    said = f"What it does: Email {cast.owner.username} and b@example.com, with the subject “Hi”: “There”"
    assert said in changes["command"]["details"]
    ok(cast.owner.post(f"{shop.url}/plans", {"plan": plan, "fingerprint": preview["fingerprint"]}))
    assert ok(cast.owner.post(f"{shop.url}/plans/preview", {"plan": plan}))["changes"] == []
