import re
from datetime import UTC, date, datetime, time
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, ValueRules

# Python also reads week dates and bare digits, which would turn a mistyped number into a date.
_STARTS_WITH_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[Tt ])", re.ASCII)


def _moment(value: Any) -> datetime | None:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if not isinstance(value, str) or not _STARTS_WITH_DATE.match(value):
        return None
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return None


class Date(ColumnType):
    name = "date"
    label = gettext_lazy("Date")
    icon = "calendar"
    widget = "date"
    described_as = pgettext_lazy("plain words", "a date")
    doc = "A day. JSON: an ISO 8601 string such as 2026-03-01."
    sql_type = "date"
    schema: ClassVar = {"type": "string", "format": "date"}
    plain_type = types.DATE
    has_date = True

    def from_json(self, value: Any, rules: ValueRules) -> date:
        moment = _moment(value)
        if moment is None or len(str(value)) != len("YYYY-MM-DD"):
            raise BadValue(_("must be a date such as 2026-03-01"))
        return moment.date()

    def from_text(self, text: str, rules: ValueRules) -> date:
        moment = _moment(text)
        if moment is not None and moment.time() != time():
            raise BadValue(_("has a time of day, which a date cannot hold"))
        return self.from_json(moment and moment.date(), rules)

    def as_json(self, value: Any, rules: ValueRules) -> Any:
        return value.isoformat()


class DateTime(ColumnType):
    name = "datetime"
    label = gettext_lazy("Date and time")
    icon = "clock"
    widget = "datetime"
    described_as = pgettext_lazy("plain words", "a date and time")
    doc = "A moment. JSON: an ISO 8601 string; without an offset it is in the company's time zone."
    sql_type = "timestamptz"
    schema: ClassVar = {"type": "string", "format": "date-time"}
    plain_type = types.DATETIME
    has_date = True
    has_time = True

    def from_json(self, value: Any, rules: ValueRules) -> datetime:
        moment = _moment(value)
        if moment is None:
            raise BadValue(_("must be a date and time such as 2026-03-01T09:30"))
        zone = ZoneInfo(rules.time_zone)
        try:
            # Going through UTC settles skipped local times, and finds years that do not fit.
            return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)
        except OverflowError:
            raise BadValue(_("is outside the years 1 to 9999")) from None

    def as_json(self, value: Any, rules: ValueRules) -> Any:
        return value.astimezone(ZoneInfo(rules.time_zone)).isoformat()

    def from_log(self, value: Any, rules: ValueRules) -> Any:
        if not isinstance(value, str):
            return value
        try:
            moment = datetime.fromisoformat(value)
            return self.as_json(moment, rules) if moment.tzinfo else value
        except (ValueError, OverflowError):
            return value
