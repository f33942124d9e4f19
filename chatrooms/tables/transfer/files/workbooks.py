"""Has a sheet of an uploaded workbook written as CSV, by the workbook reader."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import IO, Any

from django.conf import settings
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.errors.transfer import UNREADABLE_FILE
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.schemas import ImportOptions

_TAKE_SHOWN_TEXT = {name for name, kind in COLUMN_TYPES.items() if kind.is_text or kind.has_options or kind.holds_link}


class Workbook:
    """Columns are named by their position in `converted`."""

    def __init__(self, file: IO[bytes], converted: IO[bytes], options: ImportOptions) -> None:
        self.file, self.converted = file, converted
        self.mark: str = options.decimal_mark or "."
        self._request: dict[str, Any] = {"sheet": options.sheet, "mark": self.mark, "shown": [], "bare": []}
        self._facts = facts = self._convert()
        self.sheet: str = facts["sheet"]
        self.sheets: list[str] = facts["sheets"]
        self.visible_sheets = [name for name in self.sheets if name not in facts["hidden_sheets"]]
        self.fractional: set[int] = set(facts["fractional"])
        """The columns that hold true fractions, whose decimal mark is therefore known."""
        self.places: dict[int, int] = dict(facts["places"])
        self.uncalculated: dict[int, list[int]] = dict(facts["uncalculated"])
        """By column: the rows that have a formula with no result."""
        self.hidden_rows: set[int] = set(facts["hidden_rows"])

    def read_as(self, types: Sequence[str | None]) -> None:
        """Converts the sheet again if that changes a cell: text takes a number as it is shown, others its value."""
        shown = {at for at, type in enumerate(types) if type in _TAKE_SHOWN_TEXT}
        shown |= {at for at, type in enumerate(types) if type is None and at in self._facts["lookalikes"]}
        bare = {at for at, type in enumerate(types) if type} - shown
        wanted = {
            "shown": sorted(shown.intersection(self._facts["formatted"])),
            "bare": sorted(bare.intersection(self._facts["coded"])),
        }
        if self._request != self._request | wanted:
            self._request |= wanted
            self._convert()

    def _convert(self) -> dict[str, Any]:
        self.file.seek(0)
        request = json.dumps({**self._request, "output": self.converted.fileno()}).encode()
        too_large = TOO_LARGE(_("This sheet holds too much to read as a workbook. Save it as CSV."))
        try:
            reader = subprocess.run(
                [sys.executable, "-m", "chatrooms.tables.transfer.files.workbook_reader"],
                input=request + b"\n" + self.file.read(),
                capture_output=True,
                cwd=settings.BASE_DIR,
                pass_fds=[self.converted.fileno()],
                timeout=limits.MAX_WORKBOOK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise too_large from None
        if reader.returncode > 0:
            raise UNREADABLE_FILE(_("The file is damaged, or is not a workbook. Save it again as XLSX or CSV."))
        # Out of memory, the reader's library aborts.
        answer: dict[str, Any] = json.loads(reader.stdout) if reader.returncode == 0 else {"too_large": True}
        if answer.get("too_large"):
            raise too_large
        match answer.get("unreadable"):
            case "no such sheet":
                message = _("The workbook has no `sheet` named '{wanted}'. It has: {names}.")
                message = message.format(wanted=self._request["sheet"], names=", ".join(answer["sheets"]))
                raise UNREADABLE_FILE(message, parameter="sheet", choices=answer["sheets"])
            case "empty":
                raise UNREADABLE_FILE(_("The workbook is empty."))
            case "password":
                raise UNREADABLE_FILE(_("The workbook has a password. Save a copy without one."))
        return answer
