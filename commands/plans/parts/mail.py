"""Warning of a trigger or a command that sends email."""

from collections.abc import Iterator
from typing import Any

from commands.plans.schemas import Change


def note_mail(change: Change, key: str) -> None:
    """It is a risk when the mail, or whom it goes to, is new. `key` holds the actions or the definition."""
    before, after = (list(_mails((value or {}).get(key))) for value in (change.old, change.new))
    change.facts.sends_mail = bool(after)
    if any(mail not in before for mail in after):
        change.risks.append("sends_mail")


def _mails(part: Any) -> Iterator[Any]:
    if isinstance(part, dict) and "mail" in (part.get("kind"), part.get("type")):
        yield part
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _mails(each)
