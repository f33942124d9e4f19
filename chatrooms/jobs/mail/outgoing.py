"""Mail in the outbox. It waits there for as long as the mail server is away."""

import asyncio
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.fairness import mail_connections
from chatrooms.core.mail import smtp
from chatrooms.core.mail.addresses import is_address
from chatrooms.core.mail.sending import Mail, mail_is_on
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Deliver, GiveUp, Message, Retry, on_delivery

_SENT = Wording(gettext_noop("The mail server took the mail."))
_NOTHING_TO_SEND = Wording(gettext_noop("There was nothing left to send."))
_OFF = Wording(gettext_noop("Email is off on this worker."))

HANDLER = "mail"
# The outbox is worked room by room. Mail to a person belongs to none, and queues under this id.
NO_ROOM = UUID(int=0)
LONGEST_PAUSE_SECONDS = 300


def on_mail(handler: str, send: Deliver, **options: Any) -> None:
    """Register a handler whose messages are tried until the mail server takes or refuses them."""
    on_delivery(handler, send, attempts=sys.maxsize, longest_pause=LONGEST_PAUSE_SECONDS, **options)


def queue_mail(mail: Mail) -> bool:
    """Its text is sealed, since it may hold a link that signs someone in."""
    if not (mail_is_on() and is_address(mail.to)):
        return False
    queueing.send(NO_ROOM, HANDLER, {"sealed": seal(json.dumps(asdict(mail)))})
    return True


async def send_queued(message: Message) -> str:
    return await deliver(message, lambda message: Mail(**json.loads(unseal(message.payload["sealed"]))))


async def deliver(message: Message, write: Callable[[Message], Mail | None]) -> str:
    """`write` runs at each attempt, just before the mail is sent, so it sees the rights of that moment."""
    if not mail_is_on():
        raise Retry(_OFF())
    async with mail_connections():
        mail = await in_database(write, message)
        if mail is None:
            return _NOTHING_TO_SEND()
        try:
            await asyncio.to_thread(smtp.transmit, mail, message.id)
        except smtp.NotSent as error:
            raise (GiveUp if error.final else Retry)(str(error)) from None
    return _SENT()
