"""Finds the records and people that link and user inputs name by text, with the runner's rights."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any
from uuid import UUID

from django.db.models import Q

from chatrooms.core.folding import fold
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import format_path
from chatrooms.expressions import quote
from chatrooms.tables.reads.choices import SHOWN_DETAILS, details_sql
from chatrooms.tables.reads.labels import label_column, label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.search import contains_sql, search_sql
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from commands.execution.inputs import accepted_records
from commands.language.input_fields import InputField
from commands.language.problems import Location
from commands.schemas import Json

CANDIDATES = 10
_COMPARED = 500
_LONGEST_TEXT = 200
_ONESELF = ("me", "$user")
# How a record can match, best first.
_KEY, _LABEL, _OTHER_TEXT, _IN_LABEL, _ELSEWHERE = range(5)

Candidate = tuple[int | str, str]


@dataclass(frozen=True)
class Miss:
    path: str
    text: str
    candidates: list[Candidate]
    is_ambiguous: bool


@dataclass(frozen=True)
class Slot:
    """Where an input names a record or a person."""

    field: InputField
    holder: Any
    location: Location

    @property
    def value(self) -> Any:
        return self.holder[self.location[-1]]

    @property
    def text(self) -> str:
        return str(self.value).strip()[:_LONGEST_TEXT]

    def fill(self, value: Any) -> None:
        self.holder[self.location[-1]] = value


def slots_in(fields: Sequence[InputField], given: Any, location: Location = ()) -> Iterator[Slot]:
    for field in fields if isinstance(given, dict) else ():
        if field.name in given:
            yield from _slots(field, given, (*location, field.name))


def _slots(field: InputField, holder: Any, location: Location) -> Iterator[Slot]:
    value = holder[location[-1]]
    if field.kind.shown_by_name and isinstance(value, str | int) and str(value).strip():
        yield Slot(field, holder, location)
    for index, item in enumerate(value if field.children and isinstance(value, list) else ()):
        place = (*location, index)
        yield from _slots(field.of, value, place) if field.of else slots_in(field.fields, item, place)


def match_inputs(reader: Reader, fields: Sequence[InputField], given: Json) -> tuple[Json, list[Miss]]:
    """The inputs with ids in place of texts. A text that matches nothing, or several, leaves its input empty."""
    inputs, misses = deepcopy(given), []
    # A link's `where` may read the other inputs, so those are matched first.
    named = [slot for slot in slots_in(fields, inputs) if isinstance(slot.value, str)]
    slots = sorted(named, key=lambda slot: "$input" in str(slot.field.where))
    texts = [slot.text for slot in slots]
    for slot in slots:
        slot.fill(None)
    for slot, text in zip(slots, texts, strict=True):
        if slot.field.kind.holds_user:
            best, near = find_people(reader.access, text)
        else:
            best, near = _Search(reader.careful, fields, slot.field, inputs).find(text)
        if len(best) == 1:
            slot.fill(best[0][0])
        else:
            misses.append(Miss(format_path(slot.location), text, (best or near())[:CANDIDATES], bool(best)))
    return inputs, misses


def input_labels(reader: Reader, fields: Sequence[InputField], inputs: Json) -> dict[str, str]:
    """By path, for inputs that have been matched. A record that its input does not accept has none."""
    labels, reader = dict[str, str](), reader.careful
    for slot in slots_in(fields, inputs):
        found: Sequence[tuple[Any, ...]] = ()
        if slot.field.kind.holds_user:
            found = find_people(reader.access, slot.text)[0]
        elif type(slot.value) is int and abs(slot.value) < 2**63:
            label = label_sql(reader, reader.snapshot.table(slot.field.table_id or ""), "t")
            found = accepted_records(
                reader, fields, slot.field, inputs, f"t.id, {label}", f"t.id = {slot.value}", "1", 1
            )
        labels |= {format_path(slot.location): label for _id, label in found}
    return labels


def likeness(text: str, other: str) -> float:
    a, b = fold(text), fold(other[:_LONGEST_TEXT])
    return SequenceMatcher(None, a, b).ratio() + (a in b or b in a)


def _nearest(text: str, candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -likeness(text, candidate[1]))


def find_people(access: RoomAccess, text: str) -> tuple[list[Candidate], Callable[[], list[Candidate]]]:
    """The people who match best, and a function that gives the nearest others."""
    users = User.objects.filter(company=access.company_id, is_active=True).order_by("display_name", "username")

    def listed(test: Q, most: int = CANDIDATES) -> list[Candidate]:
        return [(str(user.id), user.name) for user in users.filter(test)[:most]]

    tests = [Q(username__folded=text) | Q(display_name__folded=text)]
    tests.append(Q(*(Q(display_name__folded__contains=word) for word in text.split())))
    with suppress(ValueError):
        tests = [Q(id=access.user_id if text.casefold() in _ONESELF else UUID(text))]
    return next(filter(None, map(listed, tests)), []), lambda: _nearest(text, listed(Q(), _COMPARED))


@dataclass(frozen=True)
class _Search:
    """Someone who may run a command but not read the table knows its records by their labels alone."""

    reader: Reader
    fields: Sequence[InputField]
    link: InputField
    inputs: Json

    @property
    def table(self) -> SnapshotTable:
        return self.reader.visible(self.reader.snapshot.table(self.link.table_id or ""))

    def find(self, text: str) -> tuple[list[Candidate], Callable[[], list[Candidate]]]:
        """The records that match best, and a way to get the nearest others."""
        reader, table = self.reader, self.table
        label = label_sql(reader, table, "t")
        in_label = " AND ".join(contains_sql(label, word) for word in text.split())
        number = text.removeprefix("#")
        is_number = number.isascii() and number.isdigit() and len(number) < 19
        by_id = f"t.id = {number}" if is_number and (number != text or not label_column(table)) else "false"
        columns = self._naming_columns()
        tests = {
            _KEY: [by_id, *(self._equals(each, text) for each in columns if each.unique or each.kind.numbered)],
            _LABEL: [f"fold_text({label}) = fold_text({quote(text)})"],
            _OTHER_TEXT: [self._equals(each, text) for each in columns if each.kind.is_text],
            _IN_LABEL: [in_label],
        }
        cases = " ".join(f"WHEN {' OR '.join(any_of)} THEN {rank}" for rank, any_of in tests.items() if any_of)
        found = search_sql(reader, table, text) if reader.can_read(table) else in_label
        rows = self._records(f"({found}) OR {by_id}", f"CASE {cases} ELSE {_ELSEWHERE} END", CANDIDATES)
        best = [(record_id, shown) for record_id, shown, rank in rows if rank == rows[0][2]]
        # That 12 is a part of 3120 says nothing.
        if is_number and rows and rows[0][2] >= _IN_LABEL:
            return [], lambda: best
        return best, lambda: _nearest(text, [row[:2] for row in self._records("true", "0::integer", _COMPARED)])

    def _records(self, condition: str, rank: str, limit: int) -> list[tuple[Any, ...]]:
        select = f"t.id, {self._described()}, {rank}"
        return accepted_records(self.reader, self.fields, self.link, self.inputs, select, condition, "3, 1", limit)

    def _naming_columns(self) -> list[SnapshotColumn]:
        columns = self.table.stored_columns if self.reader.can_read(self.table) else ()
        return [column for column in columns if column.kind.can_name_record]

    def _equals(self, column: SnapshotColumn, text: str) -> str:
        texts = ", ".join(f"fold_text({quote(each)})" for each in dict.fromkeys([text, column.prefix + text]))
        return f"fold_text({self.reader.stored_cell(column, 't')}::text) IN ({texts})"

    def _described(self) -> str:
        """The label, with a few cells that tell namesakes apart."""
        label = f"left({label_sql(self.reader, self.table, 't')}, 60)"
        return f"concat_ws(' · ', {', '.join([label, *details_sql(self.reader, self.table, SHOWN_DETAILS)])})"
