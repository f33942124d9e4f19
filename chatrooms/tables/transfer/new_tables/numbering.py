"""A file's own numbers, such as 10248 or INV-17, which an autonumber keeps and goes on from."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.tables.notation.missing import NULL
from chatrooms.tables.notation.numbers import as_key
from chatrooms.tables.transfer.columns.study import Study

_NUMBERED = re.compile(r"(.{0,50}?)([0-9]{1,15})")
# Codes such as barcodes lie far apart. A sequence has few gaps.
_MOST_NUMBERS_FOR_EACH = 2


@dataclass(frozen=True)
class Numbering:
    prefix: str = ""
    last: int = 0
    blanks: int = 0

    @property
    def next(self) -> str:
        return f"{self.prefix}{self.last + self.blanks + 1}"


def is_sequence(keys: Collection[str]) -> bool:
    """Padded numbers are none, since an autonumber would go on without the zeros."""
    prefixes, numbers = set(), []
    for match in map(_NUMBERED.fullmatch, keys):
        if not match or match[2].startswith("0") or match[1][-1:].isdigit():
            return False
        prefixes.add(match[1])
        numbers.append(int(match[2]))
    return len(prefixes) == 1 and 0 < max(numbers) - min(numbers) < _MOST_NUMBERS_FOR_EACH * len(numbers)


def numbering_of(study: Study, position: int) -> Numbering:
    prefix, last, blanks = None, 0, 0
    for row, text in study.cells(position):
        if not text or text == NULL:
            blanks += 1
            continue
        match = _NUMBERED.fullmatch(as_key(text))
        if not match or prefix not in (None, match[1]):
            name = study.surveys[position].name
            message = _(
                "Row {row}, column {column}: '{text}' does not fit an automatic number. Each value must be a whole "
                "number, after the same prefix."
            )
            raise INVALID_VALUE(message.format(row=row, column=name, text=text[:60]), row=row, column=name)
        prefix, last = match[1], max(last, int(match[2]))
    return Numbering(prefix or "", last, blanks)
