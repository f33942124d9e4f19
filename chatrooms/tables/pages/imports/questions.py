"""The importer's questions and their answers, in a user's words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.errors import Refusal

ADD, SKIP = "add", "skip"
CHOICES: dict[str, list[tuple[str, Any]]] = {
    "encoding": [
        ("", "Unicode (UTF-8)"),
        ("big5", gettext_lazy("Traditional Chinese (Big5)")),
        ("gb18030", gettext_lazy("Simplified Chinese (GBK)")),
        ("cp1252", gettext_lazy("Western European (Windows)")),
        ("cp932", gettext_lazy("Japanese (Shift JIS)")),
        ("cp949", gettext_lazy("Korean (EUC-KR)")),
        ("utf-16", "Unicode (UTF-16)"),
    ],
    "separator": [(",", "a,b"), (";", "a;b"), ("|", "a|b"), ("tab", "Tab")],
    "date_order": [
        ("dmy", gettext_lazy("Day, month, year")),
        ("mdy", gettext_lazy("Month, day, year")),
        ("ymd", gettext_lazy("Year, month, day")),
    ],
    "calendar": [
        ("gregorian", gettext_lazy("Western (Gregorian)")),
        ("roc", gettext_lazy("Taiwanese (Minguo)")),
        ("buddhist", gettext_lazy("Thai (Buddhist)")),
    ],
    "decimal_mark": [(".", "1,234.56"), (",", "1.234,56")],
    "day_numbers": [
        ("1900", gettext_lazy("Counted from 1900, as is usual")),
        ("1904", gettext_lazy("Counted from 1904")),
    ],
    "dashes": [("zero", gettext_lazy("A dash is zero")), ("blank", gettext_lazy("A dash is an empty cell"))],
    "negative": [("dr", gettext_lazy("DR is negative")), ("cr", gettext_lazy("CR is negative"))],
    "extra_rows": [("skip", gettext_lazy("Leave them out")), ("import", gettext_lazy("Import them as records"))],
    "hidden_rows": [("skip", gettext_lazy("Leave them out")), ("import", gettext_lazy("Import them as records"))],
    "uncalculated": [("blank", gettext_lazy("Read them as empty cells"))],
    "nulls": [("blank", gettext_lazy("Is an empty cell")), ("text", gettext_lazy("Is text"))],
    "blanks": [("keep", gettext_lazy("Keep the saved values")), ("clear", gettext_lazy("Erase the saved values"))],
    "similar_keys": [("update", gettext_lazy("Update the same record")), ("add", gettext_lazy("Add a new record"))],
    "numbers": [("keep", gettext_lazy("Keep the file’s numbers")), ("new", gettext_lazy("Give them the next numbers"))],
    "update_only": [("", gettext_lazy("Add them as new records")), ("true", gettext_lazy("Leave them out"))],
    "columns": [("text", gettext_lazy("Keep them apart, as text")), ("decimal", gettext_lazy("They are numbers"))],
}
# These fields appear only once their question is answered.
ANSWER_LABELS = {
    "extra_rows": gettext_lazy("Totals and notes"),
    "hidden_rows": gettext_lazy("Hidden rows"),
    "uncalculated": gettext_lazy("Formulas with no result"),
    "day_numbers": gettext_lazy("Day numbers"),
    "dashes": gettext_lazy("Dashes among numbers"),
    "negative": gettext_lazy("Debits and credits"),
    "similar_keys": gettext_lazy("Near matches"),
    "blanks": gettext_lazy("Empty cells"),
    "numbers": gettext_lazy("Numbers of new records"),
}
# Files that are imported together usually write their dates and numbers alike.
ASKED_ONCE = ("date_order", "calendar", "decimal_mark")
_QUESTIONS = {
    "encoding": gettext_lazy("The text cannot be read. Choose the encoding that the file was saved in."),
    "date_order": gettext_lazy("Some dates can be read in more than one way. Choose their order."),
    "calendar": gettext_lazy("Which calendar are these years in? If none fits, correct the file."),
    "decimal_mark": gettext_lazy("Some numbers can be read in more than one way. Choose the decimal mark."),
    "day_numbers": gettext_lazy(
        "Some dates look like a spreadsheet’s day numbers. If neither date is right, correct the file."
    ),
    "dashes": gettext_lazy("Some cells have a dash in place of a number. What does it mean?"),
    "negative": gettext_lazy("Some amounts are marked DR or CR. Which are negative?"),
    "header_row": gettext_lazy("Say which row has the column names."),
    "first_row": gettext_lazy("Say which row is the first with data."),
    "last_row": gettext_lazy("The file seems to end with a total or a note. Say which row is the last with data."),
    "extra_rows": gettext_lazy("Some rows look like totals, notes or repeated column names. Are they records?"),
    "hidden_rows": gettext_lazy("Some rows of the sheet are hidden or filtered out. Should they be imported?"),
    "uncalculated": gettext_lazy(
        "Some formulas have no result in the file. To get their values, open it in a spreadsheet program, save it "
        "and choose it again."
    ),
    "blanks": gettext_lazy("Some cells are empty where the record already has a value. What should happen?"),
    "similar_keys": gettext_lazy("Some rows nearly match another record. Are they the same one?"),
    "numbers": gettext_lazy("Some rows have a number that no record has. How should the new records be numbered?"),
    "sheet": gettext_lazy("Choose the sheet to import."),
    "columns": gettext_lazy("Say where each column of the file should go."),
    "key": gettext_lazy("The file has no column for what records are matched by. Choose another, or say which it is."),
    "label": gettext_lazy("Choose again what records are named by."),
}


@dataclass(frozen=True)
class Question:
    text: str
    example: str
    answers: list[tuple[Any, str]]
    """Each with the value that it gives the field. With none, the user sets the field."""
    samples: Sequence[tuple[str, Any, Any]] = ()
    """Answers that also show how the file would read."""


def question_of(refusal: Refusal, *, may_add: bool = False) -> Question | None:
    facts = refusal.extra
    parameter = facts.get("parameter", "")
    if "errors" in facts:
        return Question(_("A row number or a name is too long, too short or not valid. Check what you typed."), "", [])
    if "unknown" in facts:
        answers = [(ADD, _("Add these to the table"))] * may_add + [(SKIP, _("Leave these out"))]
        return Question(str(_QUESTIONS["columns"]), lacking(each["column"] for each in facts["unknown"]), answers)
    if found := facts.get("samples"):
        read = [(value, words, found.get(value or "utf-8")) for value, words in CHOICES["encoding"]]
        text = _("The text cannot be read. Choose the encoding in which it reads correctly.")
        return Question(text, "", [], [each for each in read if each[2]])
    if parameter not in _QUESTIONS:
        return None
    text = str(_QUESTIONS[parameter])
    if refusal.code != "ambiguous_file":
        return Question(text, _example(facts), [])
    if parameter == "columns":
        text = _("Some values would become the same number. Are they versions or codes?")
    return Question(text, _example(facts), [(choice, _answer(parameter, choice, facts)) for choice in facts["choices"]])


def lacking(names: Iterable[str]) -> str:
    return _("The table has no column named {names}.").format(names=", ".join(f"“{name}”" for name in names))


def _example(facts: dict[str, Any]) -> str:
    if "twice" in facts:
        return _("Two of them go into {twice}.").format(**facts)
    if "row" not in facts:
        return ""
    if "cells" in facts:
        return _(
            "Row {row} has {cells} cells, but there are {width} column names. If a value holds the separator, "
            "the file needs quotes around it."
        ).format(**facts)
    if "other" in facts:
        return _("Row {row} has “{value}” under {column}, and there is also “{other}”.").format(**facts)
    if "value" in facts and "column" in facts:
        return _("Row {row} has “{value}” under {column}.").format(**facts)
    if "value" in facts:
        return _("Row {row} reads “{value}”.").format(**facts)
    if "count" in facts:
        return _("The first is in row {row}, under {column}. Records affected: {count}.").format(**facts)
    return _("The first is in row {row}, under {column}.").format(**facts) if "column" in facts else ""


def _answer(parameter: str, choice: Any, facts: dict[str, Any]) -> str:
    if parameter == "header_row":
        return (_("Row {row} has the names") if choice else _("There are no column names")).format(row=choice)
    if parameter == "first_row":
        return _("Start at row {row}").format(row=choice)
    if parameter == "last_row":
        return _("Stop after row {row}").format(row=choice)
    words = str(dict(CHOICES[parameter])[choice])
    meaning = parameter != "dashes" and facts.get("meanings", {}).get(choice)
    return f"{words} → {meaning}" if meaning else words
