"""A place as text. It is encrypted, since its numbers would tell of runs that the person cannot see."""

from hashlib import sha256

from cryptography.fernet import InvalidToken

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.writes import CURSOR_EXPIRED
from chatrooms.tables.writes.feed.places import Place, RoomLog

_KIND = "changes"
_REASONS = {
    "sight": "The columns, or what you may see of the records, changed after this cursor.",
    "age": "The log no longer has the changes that follow this cursor.",
    "restored": "The data was restored from a backup that is older than this cursor.",
}


def write_cursor(log: RoomLog, sight: str, place: Place) -> str:
    numbers = [place.run_number, place.position, *(number for _table_id, number in sorted(place.numbers.items()))]
    return seal(" ".join([_KIND, sight, _history(log, place), *(f"{number:x}" for number in numbers)]))


def read_cursor(log: RoomLog, sight: str, cursor: str) -> Place:
    try:
        words = unseal(cursor).split(" ")
    except (InvalidToken, ValueError):
        words = []
    if words[:1] != [_KIND]:
        raise INVALID_REQUEST("cursor: not one that this feed gave.")
    if words[1:2] != [sight]:
        raise expired("sight")
    run_number, position, *numbers = (int(each, 16) for each in words[3:])
    place = Place(dict(zip(sorted(log.table_ids), numbers, strict=True)), run_number, position)
    if any(place.numbers[table_id] < number for table_id, number in log.removed.numbers.items()):
        raise expired("age")
    # The run that it stands at may have left the log, with nothing missed.
    if _last_passed(place) not in set(log.removed.numbers.values()) - {0} and words[2] != _history(log, place):
        raise expired("restored")
    return place


def expired(reason: str) -> Refusal:
    return CURSOR_EXPIRED(f"{_REASONS[reason]} Take cursor=now, and then read the tables again.", reason=reason)


def digest(*facts: object) -> str:
    return sha256(repr(facts).encode()).hexdigest()[:16]


def _history(log: RoomLog, place: Place) -> str:
    """Identifies the log's history, since after a restore the same numbers go to other runs."""
    return digest(log.run_ids([place.run_number, _last_passed(place)]))


def _last_passed(place: Place) -> int:
    return max(place.numbers.values(), default=0)
