"""How long things that pile up by themselves are kept. Each app registers its kinds, and the worker removes them."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import BigIntegerField, Count, Func, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.models import Lifetime

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 300
SECONDS_FOR_A_KIND = 5
"""What a sweep leaves goes in the next, so that a backlog keeps no thread from the other sweeps."""
BATCH = 200
SHORTEST_DAYS, LONGEST_DAYS = 7, 36_500
ID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Usage(NamedTuple):
    items: int
    bytes: int


@dataclass(frozen=True)
class Kind:
    name: str
    title: "StrOrPromise"
    advice: "StrOrPromise"
    suggested_days: int
    remove: Callable[[datetime], Iterator[object]]
    """Removes what is older than the moment, and yields after each short transaction."""
    usage: Callable[[UUID], Usage]
    """Measures how much one room holds."""
    serves_undo: bool = False

    def days_kept(self, chosen: Mapping[str, int | None]) -> int | None:
        """None is for ever, which is also how long it is kept until the operator chooses."""
        days = chosen.get(self.name)
        return max(days, settings.COMPOSER_UNDO_DAYS) if days and self.serves_undo else days


KINDS: dict[str, Kind] = {}
_mentions: list[tuple[Callable[[UUID], QuerySet[Any]], tuple[str, ...]]] = []


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def chosen_days() -> dict[str, int | None]:
    return dict(Lifetime.objects.values_list("kind", "days"))


def days_kept(name: str) -> int | None:
    return KINDS[name].days_kept(chosen_days())


def in_words(days: int | None) -> str:
    return ngettext("%(days)d day", "%(days)d days", days) % {"days": days} if days else _("For ever")


@transaction.atomic
def choose(days: Mapping[str, int | None]) -> None:
    for name in sorted(days):
        Lifetime.objects.update_or_create(kind=name, defaults={"days": days[name]})


def remove_expired() -> None:
    for kind in KINDS.values():
        if days := days_kept(kind.name):
            deadline = time.monotonic() + SECONDS_FOR_A_KIND
            try:
                for _batch in kind.remove(timezone.now() - timedelta(days=days)):
                    if time.monotonic() > deadline:
                        break
            except Exception:
                logger.exception("Removing expired %s raised", kind.name)


def delete_in_batches(expired: QuerySet[Any]) -> Iterator[None]:
    """A row that someone holds is passed over, and one that they have just changed is judged again."""
    rest = expired = expired.order_by("pk")
    while True:
        with transaction.atomic():
            keys = list(rest.select_for_update(skip_locked=True).values_list("pk", flat=True)[:BATCH])
            if not keys:
                return
            expired.model.objects.filter(pk__in=keys).only("pk").delete()
        rest = expired.filter(pk__gt=keys[-1])
        yield


def spare_what_is_named_in(rows_of_room: Callable[[UUID], QuerySet[Any]], *fields: str) -> None:
    """A run, an idempotency key or a file whose id is anywhere in these fields outlives its lifetime."""
    _mentions.append((rows_of_room, fields))


def spared_ids(room_id: UUID) -> set[str]:
    found: set[str] = set()
    for rows_of_room, fields in _mentions:
        for field in fields:
            arguments = Cast(field, TextField()), Value(ID_PATTERN), Value("g")
            named = Func(*arguments, template="(regexp_matches(%(expressions)s))[1]", output_field=TextField())
            found.update(rows_of_room(room_id).annotate(named=named).values_list("named", flat=True).distinct())
    return found


def usage_of(rows: QuerySet[Any], *parts: QuerySet[Any]) -> Usage:
    """How many rows there are, and what they and their parts take as stored, without indexes."""
    measured = [_measure(each) for each in (rows, *parts)]
    return Usage(measured[0].items, sum(each.bytes for each in measured))


def _measure(rows: QuerySet[Any]) -> Usage:
    # By column, because the size of a whole row would read every long value.
    sizes = {
        f"size_{number}": Sum(Func(field.attname, function="pg_column_size", output_field=BigIntegerField()), default=0)
        for number, field in enumerate(rows.model._meta.concrete_fields)
    }
    totals = rows.aggregate(items=Count("*"), **sizes)
    return Usage(totals.pop("items"), sum(totals.values()))
