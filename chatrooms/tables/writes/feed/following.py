"""One page of the feed."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import limits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading, require_current
from chatrooms.tables.sql import execute
from chatrooms.tables.writes.feed import side_effects
from chatrooms.tables.writes.feed.cursors import expired, read_cursor, write_cursor
from chatrooms.tables.writes.feed.entries import Entry, first_entries, seen_images
from chatrooms.tables.writes.feed.outlook import Outlook
from chatrooms.tables.writes.feed.past import PastReader
from chatrooms.tables.writes.feed.places import END, LoggedRun, Place, RoomLog
from chatrooms.tables.writes.feed.schemas import NOW, ChangeItem, ChangePage, ChangeQuery
from chatrooms.tables.writes.log.effects import present

SEARCHING_SECONDS = 10
"""How long a page goes on looking past changes that the person cannot see."""
FIRST_STRETCH, LONGEST_STRETCH = 100, 2000
"""How many runs, and how many of their changes, are looked at together."""


def read_changes(access: RoomAccess, query: ChangeQuery) -> ChangePage:
    def read(reader: Reader) -> ChangePage:
        with transaction.atomic():
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            page = _Page(reader, query).read()
        # A table that was rewritten meanwhile looks empty from an older snapshot.
        require_current(reader.snapshot)
        return page

    return reading(access, read)


class _Page:
    def __init__(self, reader: Reader, query: ChangeQuery) -> None:
        self.reader, self.query, self.outlook = reader, query, Outlook(reader)
        self.log = RoomLog(reader.access.room_id, self.outlook.followed_ids)
        self.found: list[tuple[Entry, list[Any]]] = []
        self.characters_left = limits.CHARACTERS_IN_A_PAGE_OF_EFFECTS
        self.deadline = time.monotonic() + SEARCHING_SECONDS
        self.is_blocked = False

    def read(self) -> ChangePage:
        cursor, sight = self.query.cursor, self.outlook.fingerprint
        if cursor == NOW:
            place = self.log.place_before(END)
        elif cursor:
            place = self._fill(read_cursor(self.log, sight, cursor))
        else:
            place = self._fill(self.log.place_before(max(self.outlook.last_structure_change, self.log.horizon) + 1))
        return ChangePage(items=self._items(), cursor=write_cursor(self.log, sight, place))

    @property
    def _is_full(self) -> bool:
        return len(self.found) == self.query.limit or self.characters_left < 0

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def _fill(self, place: Place) -> Place:
        stretch = max(self.query.limit, FIRST_STRETCH)
        while runs := self.log.runs_after(place, stretch):
            if runs[0].number <= self.log.horizon:
                raise expired("age")
            past = PastReader(self.reader, place, place.after(runs))
            if not place.run_number:
                runs = self._cleared(past, runs)
            if runs:
                place = self._take(past, place, runs, stretch)
            if self._is_full or self.is_blocked or self._is_late:
                break
            stretch = min(stretch * 4, LONGEST_STRETCH)
        return place

    def _cleared(self, past: PastReader, runs: list[LoggedRun]) -> list[LoggedRun]:
        """The first of the runs, as far as they are known to change the person's sight only of what they wrote."""
        numbers = [run.number for run in runs]
        for number, table_ids in sorted(side_effects.suspects(self.outlook, numbers).items()):
            earlier = runs[: numbers.index(number)]
            if earlier and self._is_late:
                return earlier
            if any(side_effects.changes_sight(self.outlook, past, number, table_id) for table_id in table_ids):
                if self.query.cursor:
                    raise expired("sight")
                # There is no cursor to refuse. The one that this page gives will be.
                self.is_blocked = True
                return earlier
        return runs

    def _take(self, past: PastReader, place: Place, runs: Sequence[LoggedRun], count: int) -> Place:
        """Looks at up to `count` of the runs' changes, and gives the place after those that it dealt with."""
        entries = first_entries(self.outlook.tables, [run.number for run in runs], place.position, count + 1)
        seen, is_cut = seen_images(past, entries[:count])
        dealt_with = seen[-1][1] + 1 if is_cut else count
        for images, index in seen:
            if self._is_full:
                dealt_with = index
                break
            self.found.append((entries[index], json.loads_trusted(images)))
            self.characters_left -= len(images)
        if dealt_with >= len(entries):
            return place.after(runs)
        last, following = entries[dealt_with - 1], entries[dealt_with]
        passed = place.after(run for run in runs if run.number < following.run_number)
        if last.run_number != following.run_number:
            return passed
        return replace(passed, run_number=following.run_number, position=following.position)

    def _items(self) -> list[ChangeItem]:
        if not self.found:
            return []
        run_ids = self.log.run_ids(entry.run_number for entry, _images in self.found)
        effects = present(self.reader, ((entry.table_id, entry.record_id, *images) for entry, images in self.found))
        return [
            ChangeItem.model_construct(**dict(effect), run_id=run_ids[entry.run_number])
            for effect, (entry, _images) in zip(effects, self.found, strict=True)
        ]
