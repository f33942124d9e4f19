"""Finds the rows of a table that may not be records: totals, balances, notes and repeated headers."""

import re
from collections.abc import Sequence
from decimal import Decimal

from chatrooms.tables.notation import numbers
from chatrooms.tables.notation.kinds import is_value
from chatrooms.tables.notation.missing import is_missing

# Every label below holds one of these, so most files need no closer look.
_STEMS = (
    *("tota", "sum", "gesamt", "ergebnis", "somm", "toplam", "razem", "celkem", "итог", "всего", "jumlah", "tổng"),
    *("balance", "forward", "saldo", "solde", "kontostand", "รวม", "계"),
    *("計", "计", "總", "总", "餘額", "余额", "繰越", "承前"),
)
_TOTAL = (
    r"(?:grand|sub|sous|page|running|net)?[- ]?tota(?:ls?|al|le|lt|ux)(?: général| general| geral| generale)?"
    r"|sum|summ[ae]|suma|somm[ae]|(?:zwischen|gesamt|end)summe|gesamt(?:betrag|ergebnis)?|insgesamt|ergebnis|eindtotaal"
    r"|(?:ara |genel )?toplam|razem|celkem|итого?|всего|รวม(?:ทั้งสิ้น)?|tổng(?: cộng)?|jumlah"
    r"|(?:opening|closing|beginning|ending|starting|previous) balance(?: as of .*)?"
    r"|(?:balance )?(?:brought|carried) forward|balance forward|(?:anfangs|end)saldo|(?:alter|neuer) kontostand"
    r"|saldo (?:inicial|final|anterior|iniziale|finale)|(?:ancien|nouveau) solde|solde (?:initial|final)"
)
_EASTERN_TOTAL = (
    r"[合總总総小共累]\s*[計计]|[總总]和|加[總总]|期[初末](?:餘額|余额)"
    r"|[前次][月期]繰越|繰越残高|承前[頁页]|[합소총누]\s*계"
)
_ONLY_TOTAL = re.compile(rf"[-*<(\[【（\s]*(?:{_TOTAL}|{_EASTERN_TOTAL}|[計计계])\W*(?: \(.*\)\W*)?")
_NAMES_TOTAL = re.compile(rf"\b(?:{_TOTAL})\b|{_EASTERN_TOTAL}|[彙匯汇][總总]|集計")
_NOTE = re.compile(
    r"[*※†]|# |```|(?:prepared|printed|generated|exported|approved|checked|created) (?:by|on|at)\b|page \d+"
    r"|end of (?:report|statement|file)|\(?\d+ (?:rows?|records?)\b|[製制]表|以下空白|[^\s:：][^:：]{0,30}(?::$|: |：)"
)
_COMPARED_ROWS = 5
_LONGEST_LABEL = 80


class ExtraRows:
    """`rows` have as many cells as the header, and none is blank."""

    def __init__(self, headers: Sequence[str], row_numbers: Sequence[int], rows: Sequence[list[str]]) -> None:
        self.headers, self.row_numbers, self.rows = list(headers), row_numbers, rows
        self.found: set[int] = set()
        self._summed_to = 0

    def find(self, text: str, is_end: bool) -> set[int]:
        """Their indexes. `text` is all that the rows hold, and `is_end` says that the file ends with them."""
        rows = self.rows
        if len(self.headers) == 1:
            return set()
        labelled, suspects = self._labelled(text.lower()), self._suspects()
        last = len(rows) - 1 if is_end else -1
        for at in range(len(rows)) if suspects or labelled else [last] * is_end:
            is_suspect = at in suspects or at == last or at - 1 in self.found
            if (at in labelled and self._is_total(at)) or (is_suspect and self._is_note(at, at == last)):
                self.found.add(at)
        return self.found

    def _labelled(self, text: str) -> set[int]:
        """The rows in which a cell speaks of a total."""
        stems = [stem for stem in _STEMS if stem in text]
        labelled: set[int] = set()
        for cells in zip(*self.rows, strict=True) if stems else ():
            joined = "".join(cells).lower()
            for stem in filter(joined.__contains__, stems):
                labels = {cell for cell in set(cells) if stem in cell.lower() and _is_label(cell.strip().lower())}
                labelled.update(at for at, cell in enumerate(cells if labels else ()) if cell in labels)
        return labelled

    def _suspects(self) -> set[int]:
        """The few rows that are worth the slower look of `_is_note`."""
        rows, headers, empty = self.rows, self.headers, len(self.headers) - 1
        suspects = {at for at, row in enumerate(rows) if row == headers} if headers in rows else set()
        if lone := [at for at, row in enumerate(rows) if row.count("") == empty]:
            first = zip(*rows[: 2 * _COMPARED_ROWS], strict=True)
            of_values = [position for position, cells in enumerate(first) if any(map(is_value, cells))]
            for at in lone:
                cell = "".join(rows[at]).strip()
                if _NOTE.match(cell.lower()) or (not cell.isdigit() and any(map(rows[at].__getitem__, of_values))):
                    suspects.add(at)
        if self.row_numbers[-1] - self.row_numbers[0] >= len(rows):
            suspects.update(filter(self._stands_apart, range(len(rows))))
        return suspects

    def _is_total(self, at: int) -> bool:
        cells = [cell.strip().lower() for cell in self.rows[at]]
        only = [cell for cell in cells if len(cell) <= _LONGEST_LABEL and _ONLY_TOTAL.fullmatch(cell)]
        words = [cell for cell in cells if cell and not is_missing(cell) and not is_value(cell)]
        if len(words) == 1 and only:
            return True
        # "Colgate Total" is a product, unless the row also looks like a total.
        if self._lacks_cells(at) and (only or len(words) == 1):
            return True
        return len(words) <= 2 and self._adds_up(at, words)

    def _is_note(self, at: int, is_last: bool) -> bool:
        row = self.rows[at]
        if row == self.headers:
            return True
        filled = {position: cell.strip() for position, cell in enumerate(row) if cell.strip()}
        is_apart = at - 1 in self.found or self._stands_apart(at)
        if not is_apart and not is_last and len(filled) > 1:
            return False
        words = {position: cell for position, cell in filled.items() if not is_missing(cell) and not is_value(cell)}
        if not words:
            return is_last and not row[0].strip() and self._lacks_cells(at) and self._adds_up(at)
        above = self._records_above(at)
        if not above:
            return False
        is_sparse = 2 * len(filled) <= min(len(each) - each.count("") for each in above)
        position, first = next(iter(filled.items()))
        reads_as_note = _NOTE.match(first.lower()) and not any(_NOTE.match(each[position].lower()) for each in above)
        if reads_as_note and (is_apart or self._lacks_cells(at)):
            return True
        if not is_apart and len(filled) > 1:
            return False
        is_misplaced = any(all(is_value(each[position]) for each in above) for position in words)
        return (is_apart and is_sparse) or (is_misplaced and (len(words) == len(filled) or self._lacks_cells(at)))

    def _stands_apart(self, at: int) -> bool:
        """Whether a blank row is above this one. That does not count if its neighbour also has a blank row above it."""
        return self._follows_gap(at) and not self._follows_gap(at - 1 if at > 1 else at + 1)

    def _follows_gap(self, at: int) -> bool:
        return 0 < at < len(self.rows) and self.row_numbers[at] > self.row_numbers[at - 1] + 1

    def _records_above(self, at: int) -> list[list[str]]:
        near = range(max(at - 4 * _COMPARED_ROWS, 0), at)
        return [self.rows[each] for each in near if each not in self.found][-_COMPARED_ROWS:]

    def _lacks_cells(self, at: int) -> bool:
        """Whether a cell is empty that its neighbours all fill."""
        others = self._records_above(at) or self.rows[at + 1 : at + 1 + _COMPARED_ROWS]
        empty = [position for position, cell in enumerate(self.rows[at]) if not cell.strip()]
        return bool(others) and any(all(row[position].strip() for row in others) for position in empty)

    def _adds_up(self, at: int, words: Sequence[str] = ()) -> bool:
        """Whether one of its numbers is the sum of those above it, back to the last row that might be a total."""
        group = [self.rows[each] for each in range(self._summed_to, at) if each not in self.found]
        self._summed_to = at + 1
        names_group = any(f"{cell.lower()} " in word for row in group[-1:] for cell in row if cell for word in words)
        if len(group) < 2 and not names_group:
            return False
        for position, cell in enumerate(self.rows[at]):
            for mark in numbers.MARKS:
                if total := _amount(cell, mark):
                    amounts = [_amount(row[position], mark) for row in group]
                    # Ids 1, 2 and 3 add up by chance.
                    if sum(amounts) == total and (position or not words):
                        return True
        return False


def _is_label(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(_NAMES_TOTAL.search(cell) or _ONLY_TOTAL.fullmatch(cell))


def _amount(cell: str, mark: str) -> Decimal:
    return Decimal(numbers.read_number(cell, mark) or 0)
