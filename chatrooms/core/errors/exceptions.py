"""Turns exceptions into refusals, where the caller may be told the cause."""

import logging

import psycopg
import redis
from django import db
from django.conf import settings
from django.core.exceptions import (
    RequestDataTooBig,
    SuspiciousOperation,
    TooManyFieldsSent,
    TooManyFilesSent,
    ValidationError,
)
from django.http import Http404
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import DISK_FULL, INVALID_REQUEST, NOT_FOUND, TOO_LARGE, UNAVAILABLE
from chatrooms.core.storage.disk import is_disk_full
from chatrooms.core.storage.disk_watch import is_low_here, report_full_database
from chatrooms.core.wording import Wording, lasting

logger = logging.getLogger(__name__)

# Redis refuses commands with errors of their own while it is full, loading, or a replica after a failover.
OUTAGES = (db.OperationalError, db.InterfaceError, psycopg.OperationalError, redis.RedisError)
_PROGRAM_LIMITS = "54"
_DISK_IS_FULL = gettext_noop("The server’s disk is full. Ask its operator to free some space, then try again.")
_BODY_TOO_LARGE = Wording("This request's body can have at most {most} bytes.").for_people(
    lambda most, size: _("That is too much to send at once: the most is {size} MB.").format(size=size)
)


def body_too_large(most_bytes: int) -> Refusal:
    return TOO_LARGE(_BODY_TOO_LARGE(most=f"{most_bytes:,}", size=f"{most_bytes / 2**20:,.4g}"))


def as_refusal(error: Exception) -> Refusal | None:
    """The refusal that an exception amounts to, or None for a fault of ours."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, Http404):
        return NOT_FOUND(_("Not found."))
    if isinstance(error, RequestDataTooBig):
        return body_too_large(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0)
    if isinstance(error, TooManyFieldsSent):
        message = _("A form can hold at most {most} fields. Send fewer rows at a time.")
        return TOO_LARGE(message.format(most=f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}"))
    if isinstance(error, TooManyFilesSent):
        return TOO_LARGE(_("A form can hold at most {most} files.").format(most=settings.DATA_UPLOAD_MAX_NUMBER_FILES))
    if isinstance(error, MultiPartParserError | SuspiciousOperation):
        return INVALID_REQUEST(str(error))
    if isinstance(error, ValidationError):
        fields = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        faults = [{"path": path.strip("_"), "message": text} for path, texts in fields.items() for text in texts]
        return INVALID_REQUEST(" ".join(error.messages), errors=faults)
    # psycopg counts these as operational errors, but trying again would not help.
    if (getattr(error.__cause__, "sqlstate", None) or "").startswith(_PROGRAM_LIMITS):
        limit = str(error).partition("\n")[0]
        return TOO_LARGE(_("This request is too large or too deeply nested for the database.") + f" {limit}")
    if is_disk_full(error):
        return full_disk(error)
    if isinstance(error, OUTAGES):
        message = _(
            "The service cannot reach its database just now. A change may have been saved: check, then try again."
        )
        # When its write-ahead log has no space, PostgreSQL stops without telling its clients why.
        if is_low_here():
            logger.error("A service did not answer, and the disk is full", exc_info=error)
            return UNAVAILABLE(f"{message} {_(_DISK_IS_FULL)}")
        logger.warning("A service did not answer", exc_info=error)
        return UNAVAILABLE(message)
    return None


def full_disk(error: Exception) -> Refusal:
    """The refusal for a write that found no room. The log and the health check hear of it too."""
    logger.error("The disk is full", exc_info=error)
    if isinstance(error, OUTAGES):
        report_full_database()
    return DISK_FULL(lasting(_DISK_IS_FULL))
