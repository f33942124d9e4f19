"""Unread notifications, mailed to a real SMTP server."""

from datetime import timedelta

import pytest
from django.db.models import F

from chatrooms.core.accounts.notifications import mark_read, notify
from chatrooms.core.models import Membership, Notification, User
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.pages import digests
from tests.support.mail import give_address, mail_unread
from tests.support.program import wait_for
from tests.support.tables import Sheet, column, ok


def mention(cast, text="Look"):
    return ok(cast.owner.post(f"{cast.url}/messages", {"text": f"{text} @{cast.member.username}"}), 201)


def passes(person, seconds):
    """Gives the person's mails in the outbox after that long."""
    Notification.objects.filter(user=person.id).update(created_at=F("created_at") - timedelta(seconds=seconds))
    digests.sweep()
    return Delivery.objects.filter(handler=digests.HANDLER, payload__user_id=str(person.id))


def test_what_stays_unread_is_gathered_in_the_readers_language(cast, smtp, worker):
    address = give_address(cast.member, language="zh-hant")
    sheet = Sheet(cast, "Pay", [column("Note")])
    sheet.gate(approver_ids=[str(cast.member.id)])
    mention(cast, "Seen")
    mark_read(cast.member.user)
    mention(cast, "First")
    assert not passes(cast.member, 60).exists()
    ok(cast.owner.post(f"{sheet.url}/records", {"values": {"Note": "x"}}), 202)
    assert not passes(cast.member, 70).exists()
    passes(cast.member, 51)
    (mail,) = smtp.wait_for(address)
    assert mail.subject == "2 則未讀通知"
    assert ("First" in mail.text, "請你核准" in mail.text, "Seen" in mail.text) == (True, True, False)
    assert passes(cast.member, 600).count() == 1


def test_a_steady_stream_is_mailed_after_five_minutes_and_a_flood_is_counted(cast, smtp, worker):
    address = give_address(cast.member)
    for number in range(25):
        notify([cast.member.id], cast.room.id, "trigger", f"Line {number}")
    for _ in range(3):
        assert not passes(cast.member, 90).exists()
        notify([cast.member.id], cast.room.id, "trigger", "Later")
    passes(cast.member, 31)
    (mail,) = smtp.wait_for(address)
    assert mail.subject == "27 unread notifications"
    assert ("Line 19" in mail.text, "Line 20" in mail.text, "inbox: 7" in mail.text) == (True, False, True)


def test_an_outcome_links_to_its_run_and_an_answered_request_is_left_out(cast, settings):
    settings.COMPOSER_PUBLIC_URL = "https://composer.example"
    sheet = Sheet(cast, "Pay", [column("Note")])
    sheet.gate(approver_ids=[str(cast.member.id)])
    run_id = ok(cast.owner.post(f"{sheet.url}/records", {"values": {"Note": "x"}}), 202)["run_id"]
    ids = Notification.objects.filter(chatroom=cast.room).values_list("id", flat=True)
    sheet.gate(approver_ids=[str(cast.manager.id)])
    assert digests.write_digest(cast.member.user, list(ids.all())) is None
    ok(cast.manager.post(f"{cast.url}/runs/{run_id}/reject", {"reason": "Too much"}))
    mail = digests.write_digest(cast.owner.user, list(ids.all()))
    assert mail.subject == f"[Shop] {cast.manager.username} rejected “Add a record to Pay”"
    assert f"Too much\nhttps://composer.example/rooms/{cast.room.id}/runs/{run_id}\n" in mail.text


MEANWHILE = {
    "read": lambda cast, said: cast.member.post("/private/notifications/read", {}),
    "deleted": lambda cast, said: cast.owner.delete(f"{cast.url}/messages/{said['id']}"),
    "left the room": lambda cast, said: Membership.objects.filter(user=cast.member.id).delete(),
    "turned off": lambda cast, said: User.objects.filter(id=cast.member.id).update(wants_mail=False),
    "disabled": lambda cast, said: User.objects.filter(id=cast.member.id).update(is_active=False),
    "nothing": lambda cast, said: None,
}


@pytest.mark.parametrize("change", MEANWHILE)
def test_a_mail_that_waited_for_the_server_is_written_afresh(cast, smtp, worker, change):
    address, said = give_address(cast.member), mention(cast)
    smtp.stop()
    queued = mail_unread(cast.member)
    wait_for(lambda: "could not be reached" in queued.get().result)
    MEANWHILE[change](cast, said)
    smtp.start()
    wait_for(lambda: queued.get().status == "delivered")
    assert len(smtp.to(address)) == (change == "nothing")
