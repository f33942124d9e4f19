"""Values that a process keeps within a number of bytes, and works out once however many threads ask at a time."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Generic, NamedTuple, TypeVar
from uuid import UUID

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.tables.schema.loading import snapshot_dropped

_T = TypeVar("_T")
_BYTES_OF_AN_ENTRY = 1500
"""Its key, its version and the objects around its value."""
_LARGEST_PART = 8


class _Entry(NamedTuple, Generic[_T]):
    room_id: UUID
    version: Hashable
    value: _T
    size: int


class Cache(Generic[_T]):
    """Each key has one value, which is found only under the version that it was kept with.

    So a result that writes keep outdating takes the place of its own last value, and not of other results.
    A change of structure changes the keys too, so a room's values go when its snapshot does.
    """

    def __init__(self, most_bytes: int, size_of: Callable[[_T], int]) -> None:
        self.most_bytes = most_bytes
        self.size = 0
        self._size_of = size_of
        self._entries = OrderedDict[Hashable, _Entry[_T]]()
        self._keys_by_room = defaultdict[UUID, set[Hashable]](set)
        self._awaited: dict[Hashable, Future[_T]] = {}
        self._lock = Lock()
        snapshot_dropped.connect(self._forget_room)

    def get(self, key: Hashable, version: Hashable, compute: Callable[[], _T]) -> _T:
        """The kept value, or else what `compute` gives or raises, here or on a thread that began it earlier.

        `compute` calls `keep` if its value may be used again.
        """
        mine = Future[_T]()
        with self._lock:
            if (entry := self._entries.get(key)) and entry.version == version:
                self._entries.move_to_end(key)
                return entry.value
            awaited = self._awaited.setdefault((key, version), mine)
        if awaited is not mine:
            failure = awaited.exception()
            # Whoever began it may have stepped aside for a long job. Each asker decides that alone.
            return compute() if isinstance(failure, Refusal) and failure.kind == BUSY else awaited.result()
        try:
            value = compute()
        except BaseException as error:
            mine.set_exception(error)
            raise
        else:
            mine.set_result(value)
            return value
        finally:
            with self._lock:
                del self._awaited[key, version]

    def keep(self, room_id: UUID, key: Hashable, version: Hashable, value: _T) -> None:
        """The least recently used values make room for it. One that would take much of the cache is not kept."""
        size = self._size_of(value) + _BYTES_OF_AN_ENTRY
        if size > self.most_bytes // _LARGEST_PART:
            return
        with self._lock:
            if key in self._entries:
                self._remove(key)
            self._entries[key] = _Entry(room_id, version, value, size)
            self._keys_by_room[room_id].add(key)
            self.size += size
            while self.size > self.most_bytes:
                self._remove(next(iter(self._entries)))

    def _forget_room(self, room_id: UUID, **_signal: object) -> None:
        with self._lock:
            for key in list(self._keys_by_room.get(room_id, ())):
                self._remove(key)

    def _remove(self, key: Hashable) -> None:
        entry = self._entries.pop(key)
        self.size -= entry.size
        keys = self._keys_by_room[entry.room_id]
        keys.remove(key)
        if not keys:
            del self._keys_by_room[entry.room_id]
