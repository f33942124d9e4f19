"""How a file's text reads in the usual encodings, so that a person can tell which it has."""

import codecs
import re
from contextlib import suppress
from itertools import islice
from typing import IO

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST

_USUAL = ("utf-8", "big5", "gb18030", "cp1252", "cp932", "cp949", "utf-16")
# What Windows and spreadsheets mean by these names.
_SUPERSETS = {"utf-8": "utf-8-sig", "big5": "cp950", "gbk": "gb18030", "gb2312": "gb18030", "shift_jis": "cp932"}
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|cp\d|iso8859|gb|big5|euc_|shift_jis|mac-|koi8|tis-|ascii")
_CELL = re.compile(r'[^\r\n\t,;|"]+')
_SAMPLE_BYTES = 64 * 1024
_SAMPLE_CELLS = 4
_CELL_CHARACTERS = 20


def codec_of(name: str) -> str:
    with suppress(LookupError):
        if _CHARACTER_SETS.match(codec := codecs.lookup(name).name):
            return _SUPERSETS.get(codec, codec)
    raise INVALID_REQUEST(
        _("'{name}' is not an `encoding`. Try utf-8, big5, gbk or cp1252.").format(name=name), parameter="encoding"
    )


def samples(file: IO[bytes], failed: str) -> dict[str, str]:
    """A few cells under each encoding that can read them, other than the codec that has `failed`."""
    data, found = _telling_bytes(file), {}
    for name in (name for name in _USUAL if codec_of(name) != failed):
        with suppress(UnicodeError):
            # The bytes may end within a character.
            text = codecs.getincrementaldecoder(codec_of(name))().decode(data)
            if "\0" not in text and (sample := _sample(text)):
                found[name] = sample
    return found


def _telling_bytes(file: IO[bytes]) -> bytes:
    """From the first stretch that is not ASCII, which reads the same in them all."""
    file.seek(0)
    while (data := file.read(_SAMPLE_BYTES)) and data.isascii():
        pass
    return data + file.read(_SAMPLE_BYTES)


def _sample(text: str) -> str:
    cells = dict.fromkeys(filter(None, map(str.strip, _CELL.findall(text))))
    telling = [cell for cell in cells if not cell.isascii()] or cells
    return " · ".join(map(_excerpt, islice(telling, _SAMPLE_CELLS)))


def _excerpt(cell: str) -> str:
    first = next((at for at, character in enumerate(cell) if not character.isascii()), 0)
    start = max(min(first - _CELL_CHARACTERS // 2, len(cell) - _CELL_CHARACTERS), 0)
    end = start + _CELL_CHARACTERS
    return "…" * (start > 0) + cell[start:end] + "…" * (end < len(cell))
