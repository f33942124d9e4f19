"""How much mail a room and a company may send in an hour. What is over waits its turn."""

from datetime import timedelta
from uuid import uuid5

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.models import Chatroom
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox.handlers import Message, Retry
from chatrooms.tables.locks import lock_tables
from commands.automation.models import MailTurn

_ROOM_IS_AT_ITS_RATE = Wording(gettext_noop("It waits its turn: a room can send {most} mails an hour."))
_COMPANY_IS_AT_ITS_RATE = Wording(gettext_noop("It waits its turn: a company can send {most} mails an hour."))

HOUR = timedelta(hours=1)
# Anyone can make a room, so a rate for each room alone would limit nobody.
ROOMS_AT_FULL_RATE = 5


@transaction.atomic
def take_turn(message: Message) -> None:
    """A mail that is tried again keeps its one turn, so a backlog leaves at the same rate once the server is back."""
    company_id = Chatroom.objects.values_list("company", flat=True).get(id=message.room_id)
    lock_tables([uuid5(company_id, "mail")])
    now, most = timezone.now(), settings.COMPOSER_MAILS_PER_HOUR
    turns = MailTurn.objects.filter(company_id=company_id)
    turns.filter(taken_at__lte=now - HOUR).delete()
    others = turns.exclude(delivery_id=message.id).order_by("-taken_at").values_list("taken_at", flat=True)
    for taken, limit, wording in (
        (others.filter(room_id=message.room_id), most, _ROOM_IS_AT_ITS_RATE),
        (others, most * ROOMS_AT_FULL_RATE, _COMPANY_IS_AT_ITS_RATE),
    ):
        if last_in_the_way := taken[limit - 1 : limit].first():
            wait = last_in_the_way + HOUR - now
            raise Retry(wording(most=f"{limit:,}"), seconds=max(60, int(wait.total_seconds()) + 1))
    MailTurn(message.id, company_id, message.room_id, now).save()
