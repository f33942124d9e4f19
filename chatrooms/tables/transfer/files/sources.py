"""An uploaded file as rows of text, which can be read more than once."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.errors.transfer import UNREADABLE_FILE
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.files import encodings
from chatrooms.tables.transfer.files.workbooks import Workbook
from chatrooms.tables.transfer.schemas import ImportOptions

NO_SEPARATOR = "\x1f"

# In order of preference: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;,|"
_SAMPLE_CHARACTERS = 64 * 1024
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

csv.field_size_limit(limits.MAX_ROW_CHARACTERS)


@dataclass
class Source:
    file: IO[bytes]
    encoding: str
    separator: str = ","
    spaces_follow_separators: bool = False
    names_separator: bool = False
    """Its first line is `sep=;`, as Excel reads it."""
    workbook: Workbook | None = None

    @property
    def is_csv(self) -> bool:
        return self.workbook is None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its number, as a spreadsheet would show it."""
        number = size = 0

        def lines(text: IO[str]) -> Iterator[str]:
            nonlocal size
            while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
                size += len(line)
                if size > limits.MAX_ROW_CHARACTERS:
                    message = _("Row {number} has more than {most} characters.").format(
                        number=number + 1, most=f"{limits.MAX_ROW_CHARACTERS:,}"
                    )
                    raise TOO_LARGE(message, row=number + 1)
                yield line

        with self.text() as text:
            if self.names_separator:
                text.readline()
            spaced = self.spaces_follow_separators
            try:
                for row in csv.reader(lines(text), delimiter=self.separator, skipinitialspace=spaced, strict=True):
                    number, size = number + 1, 0
                    yield number, row
            except csv.Error:
                raise UNREADABLE_FILE(
                    _(
                        'Row {number} has a quote that is not closed where its cell ends. Write "" for a '
                        "quote inside a quoted cell."
                    ).format(number=number + 1),
                    row=number + 1,
                ) from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        self.file.seek(0)
        text = io.TextIOWrapper(self.file, self.encoding, newline="")
        try:
            yield text
        except UnicodeError:
            raise UNREADABLE_FILE(
                _(
                    "The file is not {encoding} text. Set `encoding` to the one that it was saved in, "
                    "such as big5, gbk, cp1252 or utf-16."
                ).format(encoding=self.encoding.removesuffix("-sig")),
                parameter="encoding",
                samples=encodings.samples(self.file, self.encoding),
            ) from None
        finally:
            # Otherwise the wrapper would close the file. An abandoned reader may find it closed already.
            with suppress(ValueError):
                text.detach()


def is_workbook(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4).startswith(_WORKBOOK_STARTS)


@contextmanager
def open_source(file: IO[bytes], options: ImportOptions) -> Iterator[Source]:
    size = file.seek(0, io.SEEK_END)
    if not is_workbook(file):
        _require_size(size, limits.MAX_TEXT_BYTES, _("A text file"))
        yield _text_source(file, options)
        return
    _require_size(size, limits.MAX_WORKBOOK_BYTES, _("A workbook"))
    # Unbuffered, since another process writes it, and may write it again.
    with TemporaryFile(buffering=0) as converted:
        workbook = Workbook(file, converted, options)
        try:
            yield Source(converted, "utf-8", workbook=workbook)
        except Refusal as refusal:
            # The question may be about a sheet that the caller never wanted.
            if refusal.status == 422:
                refusal.extra |= {"sheet": workbook.sheet, "sheets": workbook.sheets}
            raise


def _require_size(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise TOO_LARGE(_("{subject} may be at most {size} MB.").format(subject=subject, size=limit // limits.MB))


def _text_source(file: IO[bytes], options: ImportOptions) -> Source:
    source = Source(file, encodings.codec_of(options.encoding or "utf-8"))
    with source.text() as text:
        sample = text.read(_SAMPLE_CHARACTERS)
    named = re.match(r'"?sep=([\t;,|])"?[\t;,|]*[\r\n]', sample, re.IGNORECASE)
    source.names_separator = bool(named)
    if options.separator:
        source.separator = options.separator.replace("tab", "\t")
    else:
        source.separator = named[1] if named else _likeliest_separator(sample, options.header_row)
    rows = [row[1:] for row in _sample_rows(sample, source.separator) if len(row) > 1]
    source.spaces_follow_separators = bool(rows) and all(cell.startswith(" ") for cell in rows[0])
    return source


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), 1000))


def _likeliest_separator(sample: str, header_row: int | None) -> str:
    """The one that splits the most rows, above all into the same number of cells."""

    def score(separator: str) -> tuple[int, int]:
        widths = [len(row) for row in _sample_rows(sample, separator)[max((header_row or 0) - 1, 0) :] if row]
        split = Counter(width for width in widths if width > 1)
        if not split or (header_row and widths[0] == 1):
            return 0, 0
        width, count = split.most_common(1)[0]
        return split.total() + count, width

    best = max(_SEPARATORS, key=score)
    return best if score(best)[0] else NO_SEPARATOR
