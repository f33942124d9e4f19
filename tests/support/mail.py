"""The mail server that every test process sends to, and people to send to."""

import uuid

import pytest
from django.db.models import F

from chatrooms.core.models import Notification, User
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.pages import digests
from tests.support.environment import MAIL_PORT
from tests.support.program import wait_for
from tests.support.smtp import MailServer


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
    with MailServer(MAIL_PORT) as server:
        yield server
