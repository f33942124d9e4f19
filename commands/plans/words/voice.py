"""What every part of a change's wording shares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from django.utils.formats import number_format

from chatrooms.core.models import User
from commands.language.words.expressions import Speaker

_REFERENCE = re.compile(r"<(user|table|column|command|api_tool|literal):([^<>]+)>")
_MOST_NAMED = 20


@dataclass(frozen=True)
class Voice:
    """Speaks the active language, and knows the names of a company's people."""

    company_id: UUID

    say = Speaker()

    @cached_property
    def _people(self) -> dict[str, str]:
        users = User.objects.filter(company=self.company_id).exclude(display_name="")
        return dict(users.values_list("username", "display_name"))

    def person(self, username: str) -> str:
        return self._people.get(username, username)

    def named(self, text: Any) -> str:
        """With a name in place of each reference, such as `<user:ada>`."""
        return _REFERENCE.sub(self._name, str(text))

    def _name(self, reference: re.Match[str]) -> str:
        kind, parts = reference[1], [unquote(part) for part in reference[2].split("/")]
        if kind == "literal":
            return f"<{parts[0]}>"
        return self.person(parts[0]) if kind == "user" else parts[:2][-1]

    def some(self, names: Sequence[str], count: int = 0) -> str:
        """A list that is cut short when it is long. `count` is its whole length, if it has been cut already."""
        shown = list(names[:_MOST_NAMED])
        if (others := max(count, len(names)) - len(shown)) > 0:
            shown.append(self.say("{0} more", number(others)))
        return self.say.listed(shown)

    def names(self, names: Sequence[str]) -> str:
        return self.say.listed([self.say.name(self.named(name)) for name in names])

    def value(self, source: Any) -> str:
        return self.named(self.say.value(source))

    def condition(self, source: Any) -> str:
        return self.named(Speaker(user=self.say("the user")).condition(source))


def number(count: int) -> str:
    return number_format(count, force_grouping=True)
