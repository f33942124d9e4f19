"""Settles how each column is written, from its own values and then from its neighbours'.

Where several readings remain, the second pass refuses the first value on which they differ.
"""

import re
from collections.abc import Sequence

from chatrooms.tables.notation import numbers
from chatrooms.tables.notation.survey import Survey
from chatrooms.tables.schema.column_types import COLUMN_TYPES

_VERSIONS = re.compile(r"\b(version|versión|versione|ver|release|firmware)\b|版本|バージョン|버전", re.IGNORECASE)


def settle_readings(surveys: Sequence[Survey], separator: str) -> list[list[str]]:
    """For each column: its possible decimal marks or date orders, the likeliest first."""
    proven = {survey.readings[0] for survey in surveys if survey.has_values and len(survey.readings) == 1}
    return [_narrowed(survey, proven, separator) for survey in surveys]


def inferred_type(survey: Survey, readings: Sequence[str]) -> tuple[str, int | None]:
    """The narrowest type that changes no value, and its scale."""
    if not survey.has_values or not (readings or survey.is_boolean):
        return "text", None
    if survey.is_boolean:
        return "boolean", None
    if not survey.marks:
        return "datetime" if survey.has_times else "date", None
    facts = survey.marks[readings[0]]
    if facts.scale and survey.versions and _VERSIONS.search(survey.name.replace("_", " ")):
        return "text", None
    return facts.type, facts.scale if COLUMN_TYPES[facts.type].has_scale else None


def _narrowed(survey: Survey, proven: set[str], separator: str) -> list[str]:
    readings = survey.readings
    if len(readings) < 2:
        return readings
    in_file = [reading for reading in readings if reading in proven]
    if not survey.marks or separator == ";":
        return in_file or readings
    # Decimal commas usually come with semicolons. Elsewhere, a quoted "1,2" may be a list and proves nothing.
    if in_file == ["."]:
        return in_file
    has_commas = survey.marks[","].scale > 0
    is_whole = survey.kind is not None and survey.kind.is_whole_number
    return ["."] if not in_file and (is_whole or not has_commas) else list(numbers.MARKS)
