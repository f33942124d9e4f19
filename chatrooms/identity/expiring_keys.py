"""Warns people before an API key expires, since the program that uses it would otherwise just stop."""

from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import ApiKey
from chatrooms.core.wording import Wording

KIND = "api_key_expiring"
SWEEP_SECONDS = 3600
NOTICE = timedelta(days=7)
_EXPIRES = Wording(gettext_noop("Your API key “{name}” expires at {time}. Make a new one if a program still uses it."))


def warn_owners() -> None:
    """Once for each key. Whoever has just made a short-lived one needs no warning."""
    now = timezone.now()
    ending = ApiKey.objects.filter(revoked_at=None, expires_at__gt=now, expires_at__lte=now + NOTICE)
    for key in ending.filter(created_at__lt=F("expires_at") - NOTICE).select_related("user__company"):
        if not key.user.notifications.filter(kind=KIND, data__key_id=str(key.id)).exists():
            zone = ZoneInfo(key.user.company.time_zone) if key.user.company else UTC
            message = _EXPIRES(name=key.name, time=f"{timezone.localtime(key.expires_at, zone):%Y-%m-%d %H:%M}")
            notify([key.user_id], None, KIND, message, {"key_id": str(key.id), "url": reverse("pages:account")})
