"""A lane for each day of a month. A record with an end is in every day that it covers."""

from calendar import Calendar as Weeks
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import formats, timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.tables.charts.addresses import digest_of
from chatrooms.tables.pages.cells import Record
from chatrooms.tables.pages.controls import read_texts
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.saved_views.cards.deck import NOWHERE, Deck, Lane
from chatrooms.tables.saved_views.layouts.storing import placing_field

_DAY = timedelta(days=1)
_YEARS = range(2, 9999)


class Calendar(Deck):
    template = "saved_views/calendar.html"
    first_cards = 4
    usual_facts = 0

    @cached_property
    def until(self) -> Field | None:
        return placing_field(self.sheet, self.layout, "until")

    @cached_property
    def today(self) -> date:
        return timezone.localdate(timezone=ZoneInfo(self.sheet.snapshot.time_zone))

    @cached_property
    def month(self) -> date:
        with suppress(ValueError):
            if (first := date.fromisoformat(f"{self.given.get('month')}-01")).year in _YEARS:
                return first
        return self.today.replace(day=1)

    @property
    def digest(self) -> str:
        """Today is marked, so a page that is left open overnight is drawn again."""
        return digest_of([super().digest, self.today.isoformat()])

    @property
    def neighbours(self) -> tuple[str, ...]:
        return tuple(day.isoformat()[:7] for day in (self.month - _DAY, self.month + 31 * _DAY))

    @property
    def nearest_months(self) -> list[date]:
        """For a month with no card: the last before it and the first after it that have one."""
        if any(lane.count for _day, lane in self.days):
            return []
        start, found = f"$row.{self.by.id}", []
        for comparison, order in (("<", "-"), (">", "")):
            found += self._read(f"{start} {comparison} date('{self.month.isoformat()}')", 1, order + self.by.id)[0]
        return [moment.date() for record in found if (moment := _moment(self.by, record)) and moment.year in _YEARS]

    @cached_property
    def dates(self) -> list[date]:
        """Whole weeks, from Monday as in `start_of`."""
        return list(Weeks().itermonthdates(self.month.year, self.month.month))

    @property
    def days(self) -> list[tuple[date, Lane]]:
        return list(zip(self.dates, self.lanes, strict=False))

    @property
    def undated(self) -> Lane:
        return self.lanes[-1]

    @property
    def scope(self) -> str:
        return f"({self._within(self.dates[0], self.dates[-1])}) or is_empty($row.{self.by.id})"

    @property
    def order_by(self) -> str:
        return self.view.order_by or self.by.id

    def empty_lanes(self) -> list[Lane]:
        days = [Lane(day.isoformat(), formats.date_format(day), self._within(day, day)) for day in self.dates]
        return [*days, Lane(NOWHERE, _("No date"), f"is_empty($row.{self.by.id})")]

    def keys_of(self, record: Record, keys: Iterable[str]) -> Iterable[str]:
        start, end = _moment(self.by, record), _moment(self.until, record)
        if start is None:
            return [NOWHERE]
        if end and self.until and self.until.kind.has_time and end > start:
            # What ends at midnight does not reach into the next day.
            end -= timedelta.resolution
        first, last = start.date().isoformat(), max(start, end or start).date().isoformat()
        return [key for key in keys if first <= key <= last]

    def time_of(self, record: Record, lane: Lane) -> str:
        start = _moment(self.by, record)
        return f"{start:%H:%M}" if start and self.by.kind.has_time and start.date().isoformat() == lane.key else ""

    def moved(self, record: Record, source: str, target: str) -> list[tuple[Field, Any]]:
        """The start and the end shift by the same number of days, and keep their times of day."""
        start, end = _moment(self.by, record), _moment(self.until, record)
        try:
            if target == NOWHERE:
                moments: list[datetime | None] = [None, None]
            elif start is None:
                moments = [datetime.combine(date.fromisoformat(target), time()), end]
            else:
                shift = date.fromisoformat(target) - date.fromisoformat(source)
                moments = [start + shift, end and end + shift]
        except (ValueError, OverflowError):
            raise INVALID_REQUEST(_("Choose a day to move it to."), path="to") from None
        fields = [self.by, *([self.until] if self.until and end else [])]
        values = read_texts(self.sheet, {f.id: [_text(f, each)] for f, each in zip(fields, moments, strict=False)})
        return [(each, values[each.id]) for each in fields]

    def _within(self, first: date, last: date) -> str:
        start, opens = f"$row.{self.by.id}", f"date('{first.isoformat()}')"
        reaches = f"{start} >= {opens}"
        if self.until:
            after = f"> datetime('{first.isoformat()}')" if self.until.kind.has_time else f">= {opens}"
            reaches += f" or $row.{self.until.id} {after}"
        return f"{start} < date('{(last + _DAY).isoformat()}') and ({reaches})"


def _moment(field: Field | None, record: Record) -> datetime | None:
    """On the company's clock, which is how records give their times."""
    value = field and record["values"].get(field.key)
    return datetime.fromisoformat(value).replace(tzinfo=None) if value else None


def _text(field: Field, moment: datetime | None) -> str:
    return "" if moment is None else (moment if field.kind.has_time else moment.date()).isoformat()
