"""A real SMTP server on loopback, which every test process sends its mail to."""

import asyncio
import threading
import uuid
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from aiosmtpd.smtp import SMTP
from django.db.models import F

from chatrooms.core.models import Notification, User
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.pages import digests
from tests.support.environment import MAIL_PORT
from tests.support.program import wait_for


@dataclass
class Received:
    recipients: list[str]
    message: EmailMessage

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def text(self):
        return self.message.get_content().replace("\r\n", "\n")


class MailServer:
    """`refusals` maps an address to the answer that it gets, such as "550 No such user"."""

    def __init__(self):
        self.received, self.refusals = [], {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self):
        listening = self._loop.create_server(
            lambda: SMTP(self, hostname="localhost", loop=self._loop), *MAIL_PORT.getsockname(), reuse_port=True
        )
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()

    async def _close(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        if sessions:
            await asyncio.wait(sessions, timeout=5)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.received.append(Received(envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def to(self, address):
        """Mail that earlier tests left in the outbox arrives too, so always ask by address."""
        return [mail for mail in self.received if address in mail.recipients]

    def wait_for(self, address, count=1):
        wait_for(lambda: len(self.to(address)) >= count)
        return self.to(address)


def new_address(label="someone"):
    return f"{label}-{uuid.uuid4().hex[:8]}@example.com"


def give_address(person, **fields):
    User.objects.filter(id=person.id).update(email=(address := new_address()), **fields)
    return address


def mail_unread(person):
    """Lets two minutes pass for the person's notifications, and gives their mails in the outbox."""
    Notification.objects.filter(user=person.id).update(created_at=F("created_at") - digests.UNREAD_FOR)
    digests.sweep()
    queued = Delivery.objects.filter(handler=digests.HANDLER, payload__user_id=str(person.id))
    # A worker's own sweep may have got there first.
    wait_for(queued.exists)
    return queued


@pytest.fixture
def smtp(settings):
    """A worker delivers queued mail, so ask for `worker` too."""
    # pytest-django swaps in a backend that sends nothing.
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with MailServer() as server:
        yield server
