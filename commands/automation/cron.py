"""When a cron expression next falls due in a time zone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from chatrooms.core.errors.common import INVALID_REQUEST

FIELDS = "minute, hour, day of month, month and day of week"


def next_due(cron: str, time_zone: str, after: datetime) -> datetime:
    """A fixed time of day is due once on the day that clocks go back, and just after a gap that skips it."""
    if len(cron.split()) != 5:
        raise INVALID_REQUEST(f"cron: give five fields: {FIELDS}.")
    try:
        for local in CronSim(cron, after.astimezone(ZoneInfo(time_zone))):
            # During the repeated hour, the first answer can lie in that hour's first pass.
            if (due := local.astimezone(UTC)) > after:
                return due
    except CronSimError as error:
        raise INVALID_REQUEST(f"cron: {error}. The fields are {FIELDS}.") from None
    raise INVALID_REQUEST("cron: that time never comes.")
