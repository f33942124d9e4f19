"""The values of a file's columns, as far as they are needed to find its keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from chatrooms.tables import limits
from chatrooms.tables.notation.missing import NULL, is_missing
from chatrooms.tables.notation.numbers import as_key
from chatrooms.tables.transfer.files.layout import Batch, Layout
from chatrooms.tables.transfer.new_tables.names import Words

_SAMPLE = 1000
_LONGEST_KEY = 200
_LEADING_COLUMNS = 3
_MOST_KEY_COLUMNS = 6
_MOST_LATER_KEYS = 100_000


@dataclass
class Profile:
    words: Words
    most_keys: int = 0
    keys: set[str] = field(default_factory=set)
    """Every value, while each row has one of its own. Otherwise none."""
    sample: set[str] = field(default_factory=set)
    sampled_rows: int = 0
    is_sample_whole: bool = True

    def add(self, cells: Sequence[str]) -> None:
        if self.most_keys:
            count = len(self.keys) + len(cells)
            self.keys.update(map(as_key, map(str.strip, cells)))
            is_key = len(self.keys) == count <= self.most_keys and max(map(len, cells)) <= _LONGEST_KEY
            if not is_key or "" in self.keys or NULL in self.keys:
                self.keys, self.most_keys = set(), 0
        if len(self.sample) < _SAMPLE:
            self.sample.update(as_key(cell.strip())[: _LONGEST_KEY + 1] for cell in set(cells) if not is_missing(cell))
            self.sampled_rows += len(cells)
        else:
            self.is_sample_whole = False


class Profiles(list[Profile]):
    def __init__(self, layout: Layout) -> None:
        super().__init__(Profile(Words.of(header)) for header in layout.headers)
        self.layout = layout
        likely = [each for at, each in enumerate(self) if at < _LEADING_COLUMNS or each.words.is_key]
        for rank, profile in enumerate(likely[:_MOST_KEY_COLUMNS]):
            profile.most_keys = _MOST_LATER_KEYS if rank else limits.MAX_LINK_KEYS

    def add(self, batch: Batch) -> None:
        for position, profile in enumerate(self):
            profile.add(self.layout.texts(batch, position))
