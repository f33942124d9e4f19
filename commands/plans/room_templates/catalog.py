"""The templates, and each one's plan in the active language.

In a template, each «name» is a phrase of the catalogs, and so is the text of a `description` or a `message`.
`<today+3>` and `<monday-7>` are dates, counted in days from today or from this week's Monday.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import yaml
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from commands.plans.schemas import Object

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

_NAME = re.compile("«[^«»]+»")
_PROSE_KEYS = ("description", "message")
_DATE = re.compile(r"<(today|monday)([+-]\d+)>")


@dataclass(frozen=True)
class Template:
    key: str
    icon: str
    name: "StrOrPromise"
    description: "StrOrPromise"
    next_step: "StrOrPromise"
    """What its manager does before the team can use it."""

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.key}.yaml")

    def plan(self, access: RoomAccess) -> Object:
        today = timezone.localdate(timezone=ZoneInfo(access.time_zone))

        def filled(key: str, text: str) -> str:
            text = gettext(text) if key in _PROSE_KEYS else text
            text = _NAME.sub(lambda name: gettext(name[0]).strip("«»"), text)
            return _DATE.sub(lambda day: _date(today, day[1], int(day[2])), text)

        plan: Object = _with_texts(_written(self.path), filled)
        return {"title": str(self.name)} | plan


TEMPLATES = (
    Template(
        "stock",
        "tag",
        _("Stock and orders"),
        _("Sell from stock without overselling, receive deliveries, and have large discounts approved."),
        _("Put people in the groups for the warehouse and for sales leads, and add your products."),
    ),
    Template(
        "leave",
        "sun",
        _("Leave requests"),
        _("Ask for days off against a yearly allowance, have them approved, and see who is away."),
        _("Set an allowance and an approver for each person, yourself too, and add your holidays."),
    ),
    Template(
        "loans",
        "key",
        _("Equipment loans"),
        _("Lend out equipment, see who has what and what is overdue, and keep track of repairs."),
        _("Add your equipment, and put those who look after it in the equipment desk’s group."),
    ),
    Template(
        "bookings",
        "calendar",
        _("Bookings"),
        _("Book rooms, desks and vehicles with no double bookings, and find what is free."),
        _("Add what can be booked, and put those who manage bookings in the front desk’s group."),
    ),
    Template(
        "expenses",
        "file",
        _("Expenses"),
        _("Claim expenses with receipts, have the larger ones approved, and pay people back."),
        _("Set your categories with their limits and approvers, and put those who pay in the finance group."),
    ),
)


def find_template(key: str) -> Template:
    for template in TEMPLATES:
        if template.key == key:
            return template
    raise NOT_FOUND(gettext("Template not found."))


def template_phrases(path: Path) -> set[str]:
    """What the catalogs must translate of a template's file."""
    phrases: set[str] = set()

    def note(key: str, text: str) -> str:
        phrases.update(_NAME.findall(text), [text] if key in _PROSE_KEYS else [])
        return text

    _with_texts(_written(path), note)
    return phrases


@cache
def _written(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _with_texts(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A copy in which every key and text is changed. `change` is also given the key that a text stands under."""
    if isinstance(value, dict):
        return {change("", name): _with_texts(each, change, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(key, value) if isinstance(value, str) else value


def _date(today: date, start: str, days: int) -> str:
    return (today + timedelta(days - (today.weekday() if start == "monday" else 0))).isoformat()
