"""What people typed: into one field, or down a column of text."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.tables.notation.readings import settle_readings
from chatrooms.tables.notation.survey import Survey
from chatrooms.tables.notation.values import Ambiguous, ValueReader
from chatrooms.tables.schema.column_types import BadValue, ColumnType, ValueRules
from chatrooms.tables.schema.formats import Format
from chatrooms.tables.schemas import Notation

_GROUP_DIGITS = 3


class Mistyped(str):
    """Text that a form could not read. Whatever checks it later gives this `complaint`."""

    complaint: str


def read_typed(
    kind: ColumnType, text: str, rules: ValueRules, shown_as: Format | None = None, places: int | None = None
) -> Any:
    """Like `kind.read_text`, with every notation of an import. `places` is the field's, if not the scale of `rules`."""
    try:
        return kind.read_text(text, rules)
    except BadValue:
        if not kind.is_ordered:
            raise
    reader = _reader_of(kind, rules, [[text]], Notation())
    # The comma of 9,500 stands between thousands where it is shown so, or where three places would not fit.
    if "." in reader.readings and (shown_as or (rules.scale if places is None else places) < _GROUP_DIGITS):
        reader = replace(reader, readings=["."])
    try:
        if "%" in text and kind.has_scale and not (shown_as and shown_as.style == "percent"):
            raise _points_or_fraction(reader, text)
        return reader.read(text)
    except Ambiguous as doubt:
        raise BadValue(_("{doubt}. Type the one you mean").format(doubt=doubt)) from None


def column_reader(
    kind: ColumnType, rules: ValueRules, batches: Iterable[Sequence[str]], notation: Notation
) -> Callable[[str], Any]:
    """Reads any of these numbers or dates. One that has a single meaning settles the notation of the others."""
    reader = _reader_of(kind, rules, batches, notation)
    takes_plain = list(reader.readings) == ["."] or (kind.has_date and not notation.calendar)

    def read(text: str) -> Any:
        if takes_plain or not text.strip():
            with suppress(BadValue):
                return kind.read_text(text, rules)
        return reader.read(text)

    return read


def _reader_of(kind: ColumnType, rules: ValueRules, batches: Iterable[Sequence[str]], given: Notation) -> ValueReader:
    survey = Survey.of("", kind.name, given)
    for texts in batches:
        survey.add(texts, range(len(texts)))
    return ValueReader(kind, rules, settle_readings([survey], "\t")[0], given.calendar, survey.has_roc_years)


def _points_or_fraction(reader: ValueReader, text: str) -> Ambiguous:
    """A field that does not show percentages may hold 15% as 15 or as 0.15."""
    points = reader.read(text.replace("%", "", 1)).normalize()
    return Ambiguous("percent", {"points": f"{points:f}", "fraction": f"{points.scaleb(-2).normalize():f}"})
