"""Mail through the outbox, to a real SMTP server."""

import uuid

import pytest
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st

from chatrooms.core.mail.addresses import is_address
from chatrooms.core.mail.sending import Mail, send_mail
from chatrooms.core.mail.smtp import one_line, transmit
from chatrooms.core.models import User
from chatrooms.jobs.models import Delivery
from tests.support.mail import new_address
from tests.support.program import wait_for

HEADERS = {"content-type", "mime-version", "content-transfer-encoding", "subject", "from", "to", "date"}
HEADERS |= {"message-id", "auto-submitted"}
NOT_ADDRESSES = [
    "a@example.com\nBcc: b@example.com",
    "a@example.com\n",
    "a@example.com, b@example.com",
    "A <a@example.com>",
    '"a@b"@example.com',
    "=?utf-8?q?b=40example.com?=@example.com",
    "a@[127.0.0.1]",
    "nobody",
    "a" * 250 + "@example.com",
]


def queued(mail):
    assert send_mail(mail)
    return Delivery.objects.filter(id=Delivery.objects.filter(handler="mail").latest("created_at").id)


def test_mail_waits_for_a_server_that_is_down_and_a_rollback_sends_none(smtp, worker):
    kept, lost = new_address(), new_address()
    smtp.stop()
    with transaction.atomic():
        send_mail(Mail(lost, "Lost", ""))
        transaction.set_rollback(True)
    delivery = queued(Mail(kept, "你好", "A secret link\n.\n再見"))
    assert "secret" not in str(delivery.get().payload)
    wait_for(lambda: "could not be reached" in delivery.get().result)
    # Far more attempts than any other delivery is given.
    delivery.update(attempts=5000, result="", due_at=delivery.get().created_at)
    wait_for(lambda: delivery.get().result)
    waiting = delivery.get()
    assert waiting.status == "pending"
    assert (waiting.due_at - waiting.created_at).total_seconds() < 400
    smtp.start()
    delivery.update(due_at=waiting.created_at)
    (mail,) = smtp.wait_for(kept)
    assert (mail.subject, mail.text.rstrip()) == ("你好", "A secret link\n.\n再見")
    assert mail.message["Message-ID"] == f"<{waiting.id}@example.com>"
    assert smtp.to(lost) == []


@pytest.mark.parametrize(
    ("answer", "status"), [("550 No such user", "failed"), ("451 Later", "pending"), ("530 Sign in first", "pending")]
)
def test_only_a_refusal_of_the_mail_itself_ends_it(smtp, worker, answer, status):
    smtp.refusals[address := new_address()] = answer
    delivery = queued(Mail(address, "Hello", ""))
    wait_for(lambda: answer in delivery.get().result)
    assert delivery.get().status == status
    delivery.delete()


def test_no_text_adds_a_header_or_a_recipient(smtp):
    pieces = st.sampled_from(["\r", "\n", "\x85", "\u2028", "\x0b", "Bcc: x@example.com", "=?utf-8?q?=0A?=", "字", "."])

    @settings(max_examples=25)
    @given(st.lists(pieces | st.text(max_size=5)).map("".join))
    @example("字" * 1000)
    def check(text):
        transmit(Mail(address := new_address(), f"S{text}", text), uuid.uuid4())
        (mail,) = smtp.to(address)
        assert mail.recipients == [address]
        assert sorted(map(str.lower, mail.message.keys())) == sorted(HEADERS)
        assert mail.subject.lstrip().replace("=\u2060?", "=?") == one_line(f"S{text}")

    check()


@pytest.mark.parametrize("line_end", ["", "\x0b", "\u2028"])
def test_no_line_is_longer_than_a_mail_server_must_take(smtp, line_end):
    """This server refuses a line past RFC 5322's limit."""
    lines = ["字" * 100] * 20
    transmit(Mail(address := new_address(), "Pasted", line_end.join(lines)), uuid.uuid4())
    assert smtp.to(address)[0].text.split() == (lines if line_end else ["".join(lines)])


def test_a_user_has_one_plain_address_or_none(cast):
    made = {"username": uuid.uuid4().hex, "password": "a long password", "email": " mei@example.com "}
    user = cast.manager.post("/private/users", made).json()
    assert user["email"] == "mei@example.com"
    path = f"/private/users/{user['id']}"
    for text in NOT_ADDRESSES:
        assert not is_address(text)
        assert not send_mail(Mail(text, "", ""))
        if text == text.strip():
            assert cast.manager.patch(path, {"email": text}).status_code == 422
    assert cast.manager.patch(path, {"display_name": "Mei"}).json()["email"] == "mei@example.com"
    assert cast.manager.patch(path, {"email": None}).json()["email"] == ""


def test_changing_ones_own_address_takes_the_password(cast, signed_in):
    client, saved = signed_in(cast.owner), User.objects.filter(id=cast.owner.id).values_list
    for typed in ("", "wrong"):
        assert client.post("/account/email", {"email": "a@example.com", "current": typed}).status_code == 422
    form = {"email": "a@example.com", "wants_mail": "on", "current": cast.owner.password}
    client.post("/account/email", form, headers={"Accept-Language": "zh-TW"})
    assert saved("email", "wants_mail", "language").get() == ("a@example.com", True, "zh-hant")
    shown = client.get("/account/email").text
    assert 'value="a@example.com"' in shown and " checked" in shown
    client.post("/account/email", {"email": "a@example.com"})
    client.post("/preferences", {"language": "zh-hant"})
    assert saved("wants_mail", "language").get() == (False, "zh-hant")


def test_setup_sends_a_test_or_says_what_is_wrong(cast, signed_in, smtp, settings):
    client, address = signed_in(cast.root), new_address()
    assert client.post("/setup/mail", {"email": address}).status_code == 302
    assert smtp.to(address)[0].subject == "A test from Command Composer"
    smtp.stop()
    assert "could not be reached" in client.post("/setup/mail", {"email": address}).text
    settings.COMPOSER_EMAIL_FROM = ""
    assert "Email is off" in client.get("/setup").text
    advice = client.get("/setup/mail").text
    assert ("COMPOSER_EMAIL_FROM" in advice, "EMAIL_URL" in advice) == (True, False)
    assert not send_mail(Mail(address, "", ""))
