"""Messages that are written before their reader is known: in compiled SQL, a run's error or a notification.

They are kept in English, and a page recognises and translates them as it shows them.
"""

import re
from string import Formatter

from django.utils.translation import gettext

_LONGEST_RECOGNISED = 1000
_wordings: list["Wording"] = []


class Wording:
    """`Wording(gettext_noop("No record of {table} matches."))`. A hole named `reason` may hold another one."""

    def __init__(self, template: str) -> None:
        self.template = template
        parts = Formatter().parse(template)
        self.pattern = "".join(re.escape(text) + (f"(?P<{hole}>.+?)" if hole else "") for text, hole, *_ in parts)
        _wordings.append(self)

    def __call__(self, **values: object) -> str:
        return self.template.format(**values)


def for_reader(message: str) -> str:
    """The message in the active language. Any other text, such as a command's own refusal, stays as it is."""
    if len(message) > _LONGEST_RECOGNISED:
        return message
    # One that starts with a hole would also match a longer message that ends with it.
    for wording in sorted(_wordings, key=lambda wording: wording.template.startswith("{")):
        if found := re.fullmatch(wording.pattern, message, re.DOTALL):
            values = {hole: for_reader(text) if hole == "reason" else text for hole, text in found.groupdict().items()}
            return gettext(wording.template).format(**values)
    return message
