"""Suggests keys, links, autonumbers and labels. A column whose type the caller chose is left as it is.

Small whole numbers match by chance, so a link between numbers also needs names that agree.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, partial

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import limits, permissions
from chatrooms.tables.notation.missing import is_missing
from chatrooms.tables.notation.numbers import as_key
from chatrooms.tables.reads.keys import names_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.transfer.new_tables.names import Words
from chatrooms.tables.transfer.new_tables.numbering import is_sequence
from chatrooms.tables.transfer.new_tables.parts import Part
from chatrooms.tables.transfer.references import ids_by_name, likely_keys
from chatrooms.tables.transfer.schemas import MissedLink

_LABELS_THAT_DIFFER = 0.8


class Evidence(IntEnum):
    NONE = 0
    VALUES = 1
    NAMES = 2


@dataclass(frozen=True)
class Target:
    """A column whose values a link could hold: in a part, or in a table that the room has."""

    table_name: str
    reference: str
    key_name: str
    matching: Callable[[set[str]], set[str]]
    part: Part | None = None
    position: int = 0

    @cached_property
    def table(self) -> Words:
        return Words.of(self.part.title if self.part else self.table_name)

    @cached_property
    def key(self) -> Words:
        return Words.of(self.key_name)


def suggest(access: RoomAccess, parts: Sequence[Part]) -> None:
    targets = [*_part_targets(parts), *_room_targets(Reader(access).careful)]
    for part in parts:
        _match_chosen_links(part, targets)
        _suggest_links(part, targets)
    for part in parts:
        key = _own_key(part)
        if key is not None and part.profiles[key].words.is_key:
            part.unique.add(key)
            part.keys = part.keys or [key]
            if not part.choices[key].type and is_sequence(part.profiles[key].keys):
                part.choose(key, type="autonumber")
        if part.label is None:
            part.label = _label(part, key)


def _can_be_key(part: Part, position: int) -> bool:
    kind, sample = COLUMN_TYPES[part.type_at(position)], part.profiles[position].sample
    return kind.is_text or kind.is_whole_number or (kind.is_number and all(map(str.isdigit, sample)))


def _key_positions(part: Part) -> list[int]:
    wanted = part.study.wanted_positions
    return [at for at in wanted if part.profiles[at].keys and _can_be_key(part, at)]


def _own_key(part: Part) -> int | None:
    """The first column, or one such as ID or `Order number` in Orders."""
    table, first = Words.of(part.title), part.study.wanted_positions[0]

    def is_own(at: int) -> bool:
        words = part.profiles[at].words
        return words.is_key and (not words.subject or words.subject == table.subject)

    positions = _key_positions(part)
    return next(filter(is_own, positions), first if first in positions else None)


def _part_targets(parts: Sequence[Part]) -> Iterator[Target]:
    for part in parts:
        own = _own_key(part)
        for at in sorted(_key_positions(part), key=lambda at: at != own):
            yield Target(part.name, f"#{part.place}", part.name_at(at), part.profiles[at].keys.intersection, part, at)


def _room_targets(reader: Reader) -> Iterator[Target]:
    for table in reader.snapshot.tables:
        if permissions.can_manage(reader.access, table):
            for column in likely_keys(table):
                yield Target(table.name, table.id, column.name, partial(_stored, reader, table, column))


def _stored(reader: Reader, table: SnapshotTable, key: SnapshotColumn, values: set[str]) -> set[str]:
    query, _noun = names_sql(reader, replace(key, link_table_id=table.id), key.id)
    return {name for name, ids in ids_by_name(query, values).items() if len(ids) == 1}


def _match_chosen_links(part: Part, targets: Collection[Target]) -> None:
    """A link that names no key gets the one that the most of its values match."""
    for at in part.study.wanted_positions:
        choice, sample = part.choices[at], part.profiles[at].sample
        if choice.type and COLUMN_TYPES[choice.type].holds_link and not choice.key:
            wanted = choice.table or f"#{part.place}"
            named = [each for each in targets if wanted in (each.reference, each.table_name)]
            counts = [len(each.matching(sample)) for each in named]
            if any(counts):
                part.choose(at, key=named[counts.index(max(counts))].key_name)


def _suggest_links(part: Part, targets: Collection[Target]) -> None:
    free = [
        at
        for at in part.study.wanted_positions
        if not part.choices[at].type and part.profiles[at].sample and _can_be_key(part, at)
    ]
    own_key = _own_key(part)
    found = [(_evidence(part, at, at == own_key, target), at, target) for at in free for target in targets]
    linked: set[str] = set()
    missed: dict[int, MissedLink] = {}
    for evidence, at, target in sorted(found, key=lambda each: -each[0]):
        is_taken = part.choices[at].type or (target.part and target.part.choices[target.position].table)
        # An order that names its customer by code may repeat that customer's name.
        if not evidence or is_taken or (evidence < Evidence.NAMES and target.reference in linked):
            continue
        sample = part.profiles[at].sample
        matched = target.matching(sample)
        if len(matched) * 2 < len(sample) or (matched != sample and evidence < Evidence.NAMES):
            continue
        is_certain = matched == sample and part.profiles[at].is_sample_whole
        if not is_certain and (stray := _first_stray(part, at, target)):
            row, value = stray
            missed.setdefault(at, MissedLink(column=part.name_at(at), table=target.table_name, row=row, value=value))
            continue
        if target.part is part and _links_to_itself(part, at, target.position):
            continue
        part.choose(at, type="link", table=target.reference, key=target.key_name)
        linked.add(target.reference)
        if target.part:
            target.part.unique.add(target.position)
    part.missed_links = [each for at, each in missed.items() if not part.choices[at].type]


def _evidence(part: Part, position: int, is_own_key: bool, target: Target) -> Evidence:
    words, sample, table = part.profiles[position].words, part.profiles[position].sample, Words.of(part.title)
    is_text = COLUMN_TYPES[part.type_at(position)].is_text
    if target.part is part:
        if is_own_key or position == target.position:
            return Evidence.NONE
        return Evidence.NAMES if words.is_superior else Evidence(is_text and len(sample) > 1)
    is_about_table = words.is_about(target.table)
    if is_own_key:
        # Of two tables with the same key, the link goes to the one that the key is named after.
        return Evidence.NAMES if is_about_table and not words.is_about(table) else Evidence.NONE
    is_owner = target.part is None or _own_key(target.part) == target.position
    if is_about_table or (is_owner and target.key.is_key and words.is_about(target.key)):
        return Evidence.NAMES
    if not (target.part and is_owner) or len(sample) < 2:
        return Evidence.NONE
    uses_most_keys = len(sample) * 2 > len(target.part.profiles[target.position].keys)
    return Evidence(is_text or (uses_most_keys and words.resembles(target.table)))


def _first_stray(part: Part, position: int, target: Target) -> tuple[int, str] | None:
    rows: dict[str, int] = {}
    for row, text in part.study.cells(position):
        rows.setdefault(as_key(text), row)
        if len(rows) > limits.MAX_LINK_KEYS:
            return row, text[:60]
    matched = target.matching(set(rows))
    return next(((row, text[:60]) for text, row in rows.items() if not (text in matched or is_missing(text))), None)


def _links_to_itself(part: Part, position: int, key: int) -> bool:
    """Whether most rows would, in which case the column is a copy of the key."""
    batch = next(part.study.layout.batches())
    pairs = [pair for pair in zip(batch.columns[position], batch.columns[key], strict=True) if not is_missing(pair[0])]
    return sum(cell == own for cell, own in pairs) * 2 > len(pairs)


def _label(part: Part, key: int | None) -> int | None:
    """A name that tells the records apart. Failing that the key, as for an order."""
    kinds = {at: COLUMN_TYPES[part.type_at(at)] for at in part.study.wanted_positions}
    telling = [
        at
        for at, kind in kinds.items()
        if kind.free_text and len(part.profiles[at].sample) >= _LABELS_THAT_DIFFER * part.profiles[at].sampled_rows
    ]
    is_document = key is not None and any(kind.has_date or kind.holds_link for kind in kinds.values())
    named = max(telling, key=lambda at: part.profiles[at].words.label_rank, default=None)
    if named is None or (is_document and not part.profiles[named].words.label_rank):
        return key
    return named
