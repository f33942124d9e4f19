"""When a cron expression next falls due in a time zone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors.common import INVALID_REQUEST

FIELDS = gettext_noop("minute, hour, day of month, month and day of week")


def next_due(cron: str, time_zone: str, after: datetime) -> datetime:
    """A fixed time of day is due once on the day that clocks go back, and just after a gap that skips it."""
    if len(cron.split()) != 5:
        raise INVALID_REQUEST(_("cron: give five fields: {fields}.").format(fields=_(FIELDS)))
    try:
        for local in CronSim(cron, after.astimezone(ZoneInfo(time_zone))):
            # During the repeated hour, the first answer can lie in that hour's first pass.
            if (due := local.astimezone(UTC)) > after:
                return due
    except CronSimError as error:
        raise INVALID_REQUEST(
            _("cron: {error}. The fields are {fields}.").format(error=error, fields=_(FIELDS))
        ) from None
    raise INVALID_REQUEST(_("cron: that time never comes."))
