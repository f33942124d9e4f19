from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from chatrooms.core.lifetimes import Kind, usage_of
from chatrooms.jobs import leases
from composer.models import Thread, Turn
from composer.threads.addresses import lock_thread


def _remove(cutoff: datetime) -> Iterator[None]:
    abandoned = Thread.objects.filter(updated_at__lt=cutoff)
    for thread_id in list(abandoned.values_list("id", flat=True)):
        with transaction.atomic():
            lock_thread(thread_id)
            # A turn that has just begun has not saved the thread yet.
            if leases.current(thread_id) is None and abandoned.filter(id=thread_id).delete()[0]:
                Turn.objects.filter(thread_id=thread_id, is_latest=True).update(is_latest=False)
        yield


THREADS = Kind(
    name="threads",
    title=_("Conversations with the assistant"),
    advice=_("Counted from the last message. A draft that was never saved goes too. The team chat is always kept."),
    suggested_days=180,
    remove=_remove,
    usage=lambda room_id: usage_of(Thread.objects.filter(chatroom=room_id)),
)
