"""The usual schedules in everyday terms, to and from cron."""

import re
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _

# Cron counts from Sunday as 0, and Django's names from Monday.
DAY_NAMES = {str((number + 1) % 7): name for number, name in WEEKDAYS.items()}

# For each rhythm: its cron, its name in the form, and its sentence.
RHYTHMS = {
    "hourly": ("0 * * * *", _("Every hour"), _("Every hour")),
    "daily": ("{minute} {hour} * * *", _("Every day"), _("Every day at {time}")),
    "workdays": ("{minute} {hour} * * 1-5", _("Monday to Friday"), _("Monday to Friday at {time}")),
    "weekly": ("{minute} {hour} * * {weekday}", _("Every week"), _("Every {weekday} at {time}")),
    "monthly": ("{minute} {hour} {day} * *", _("Every month"), _("On day {day} of each month at {time}")),
    "month_end": ("{minute} {hour} L * *", _("At the end of each month"), _("On each month’s last day at {time}")),
}
CUSTOM = "custom"


class TimingForm(forms.Form):
    rhythm = forms.ChoiceField(
        label=_("Repeat"),
        choices=[*((key, name) for key, (_cron, name, _sentence) in RHYTHMS.items()), (CUSTOM, _("Custom"))],
        initial="daily",
    )
    weekday = forms.ChoiceField(label=_("Day of the week"), choices=list(DAY_NAMES.items()))
    # Later days would skip the months that lack them.
    day = forms.ChoiceField(label=_("Day of the month"), choices=[(day, day) for day in range(1, 29)])
    time = forms.TimeField(label=_("Time"), initial="09:00", widget=forms.TimeInput({"type": "time"}))
    cron = forms.CharField(
        label=_("Cron expression"),
        max_length=200,
        initial="*/15 * * * *",
        help_text=_("Minute, hour, day of the month, month and day of the week."),
    )
    # Only some of the fields show at once, and a browser will not send a form that has a hidden required one.
    use_required_attribute = False

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        rhythm = values.get("rhythm")
        unused = {CUSTOM: ["time"], "hourly": ["time", "cron"]}.get(rhythm or "", ["cron"])
        for name in unused:
            self.errors.pop(name, None)
        if not self.errors and rhythm in RHYTHMS:
            clock = {"hour": values["time"].hour, "minute": values["time"].minute} if "time" in values else {}
            values["cron"] = RHYTHMS[rhythm][0].format(**values, **clock)
        return values


def _rhythm_of(cron: str) -> tuple[str, dict[str, str]]:
    """The name of the rhythm, with its weekday, day and time."""
    holes = {name: rf"(?P<{name}>\d\d?)" for name in ("minute", "hour", "day")} | {"weekday": "(?P<weekday>[0-6])"}
    for rhythm, (shape, _name, _sentence) in RHYTHMS.items():
        if match := re.fullmatch(shape.replace("*", r"\*").format(**holes), cron):
            parts = match.groupdict()
            return rhythm, parts | ({"time": f"{parts['hour']:0>2}:{parts['minute']:0>2}"} if parts else {})
    return CUSTOM, {}


def timing_of(cron: str) -> dict[str, str]:
    """The initial values of a `TimingForm`. What its choices cannot say is custom."""
    rhythm, parts = _rhythm_of(cron)
    values = {"rhythm": rhythm, "cron": cron, "weekday": "1", "day": "1", "time": "09:00", **parts}
    return values if TimingForm(values).is_valid() else {"rhythm": CUSTOM, "cron": cron}


def cron_in_words(cron: str) -> str:
    """A sentence for one of the usual rhythms, and otherwise the expression as it is."""
    rhythm, parts = _rhythm_of(cron)
    if rhythm == CUSTOM:
        return cron
    return RHYTHMS[rhythm][2].format(**parts | {"weekday": DAY_NAMES.get(parts.get("weekday", ""))})
