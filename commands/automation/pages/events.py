"""What starts a trigger, in words."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from commands.language.words.expressions import Speaker

EVENTS = {
    "created": gettext_lazy("A record is added"),
    "updated": gettext_lazy("A record is changed"),
    "deleted": gettext_lazy("A record is deleted"),
    "date": gettext_lazy("A record’s date comes"),
}


def event_in_words(on: str, date: Mapping[str, Any] | None = None) -> str:
    if not date:
        return str(EVENTS.get(on, on))
    say, days = Speaker(), date.get("days_before", 0)
    if days > 0:
        text = ngettext("{days} day before {date}", "{days} days before {date}", days)
    elif days < 0:
        text = ngettext("{days} day after {date}", "{days} days after {date}", -days)
    else:
        text = _("When {date} comes")
    said = say.fill(text, days=abs(days), date=say.value(date["value"]))
    return say.fill(_("{day}, at {time}"), day=said, time=date["at"]) if date.get("at") else said
