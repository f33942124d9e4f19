"""Doing a keyed request once. Its writes and its answer are one transaction, so a crash keeps both or neither."""

from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.db import OperationalError, connection, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from psycopg.errors import LockNotAvailable

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.core.errors.writes import KEY_REUSED
from chatrooms.core.models import KeptAnswer
from chatrooms.core.web.idempotency.keys import digest_of, key_of

KEPT_DAYS = 7
WAIT_SECONDS = 30.0
SWEEP_SECONDS = 3600


def once(view: Any, act: Callable[[], str]) -> str:
    """What `act` gives; or, if the request to this `ApiView` is a repeat, what it gave the first time.

    A refusal does not use up the key.
    """
    request = view.http_request
    if (key := key_of(request)) is None:
        return act()
    slot = sha256(f"{view.caller.user_id} {view.kwargs.get('chatroom_id')} {key}".encode()).hexdigest()
    if view.handler.operation.body:
        # It was read as JSON, whatever its header said, so it has no form fields to digest.
        request.content_type = "application/json"
    digest = digest_of(request, view.caller)
    is_written = False
    try:
        with transaction.atomic():
            _wait_for_twin(slot)
            if kept := KeptAnswer.objects.filter(slot=slot).first():
                if kept.request_digest != digest:
                    raise KEY_REUSED(_("This idempotency key was used for another request."))
                return unseal(kept.sealed_answer)
            try:
                answer = act()
            except Refusal as error:
                # What it recorded before refusing, such as a failed run, is committed as it would be without a key.
                refusal = error
            else:
                KeptAnswer.objects.create(slot=slot, request_digest=digest, sealed_answer=seal(answer))
                is_written = True
                return answer
    except Refusal:
        # Work that waited for the commit has refused, and has taken back what was written.
        if is_written:
            KeptAnswer.objects.filter(slot=slot).delete()
        raise
    raise refusal


def _wait_for_twin(slot: str) -> None:
    """The two-number form of the lock cannot collide with a table's."""
    halves = [int(half, 16) >> 1 for half in (slot[:8], slot[8:16])]
    try:
        with connection.cursor() as cursor:
            cursor.execute(
                "SET LOCAL lock_timeout = %s; SELECT pg_advisory_xact_lock(%s, %s); SET LOCAL lock_timeout TO DEFAULT",
                [round(WAIT_SECONDS * 1000), *halves],
            )
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise BUSY(_("The first request with this idempotency key is still running. Try again.")) from None
        raise


def forget_old() -> None:
    KeptAnswer.objects.filter(created_at__lt=timezone.now() - timedelta(days=KEPT_DAYS)).delete()
