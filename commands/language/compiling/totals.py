"""A `find` whose rows are only summed or counted: its totals are taken in one pass, and no list is built.

Its rows are a snapshot, so the totals are taken where the step stands and kept until they are read. Whether that will
do is known only once the later steps are compiled. If it will not, the definition is compiled again with a list.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from chatrooms.core.wording import pack
from chatrooms.expressions import quote
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.sql_functions import FAILURE_SQLSTATE, NATIVE_FAILURES
from commands.language.problems import Location

_VARIABLE = re.compile(r"\bv\d+\b")
_CANNOT_FAIL = re.compile(r"(count|sum|min|max)\((DISTINCT )?[\w.*]+\)")


def variables_in(pieces: Iterable[str]) -> set[str]:
    return {name for piece in pieces for name in _VARIABLE.findall(piece)}


@dataclass
class Totals:
    place: Location
    position: int
    """The position of its statement among the function's statements."""
    frame: Frame
    fixed: set[str]
    """The variables that will hold, when a total is read, what they hold at the step."""
    record: str
    failures: str
    """The variable that holds the code and message of each total that failed."""
    _calls: dict[str, int] = field(default_factory=dict)

    def take(self, call: str) -> str:
        """Gives the SQL that reads an aggregate. One that failed stops the run there, and only if it is read."""
        number = self._calls.setdefault(call, len(self._calls))
        value = f"{self.record}.a{number}"
        if _CANNOT_FAIL.fullmatch(call):
            return value
        code, message = (f"{self.failures}[{2 * number + part}]" for part in (0, 1))
        return f"(CASE WHEN {code} IS NULL THEN {value} WHEN expr.fail({code}, {message}) IS NULL THEN NULL END)"

    def statement(self, later_sql: str, changing: Collection[str]) -> str | None:
        """None if the later steps need the list. `changing` has the relations that the command writes."""
        read = {int(number) for number in re.findall(rf"\b{self.record}\.a(\d+)\b", later_sql)}
        calls = {number: call for call, number in self._calls.items() if number in read}
        # Links and rollups are read when the total is, by which time they may have changed.
        live = " ".join([*calls.values(), self.frame.sql.removeprefix(self.frame.source)]) if calls else ""
        if "array_agg(" in live or variables_in([live]) - self.fixed or any(each in live for each in changing):
            return None
        if not calls:
            return "NULL;"
        listed = ", ".join(f"{call} AS a{number}" for number, call in calls.items())
        together = f"SELECT {listed} INTO {self.record} FROM {self.frame.sql}"
        if all(map(_CANNOT_FAIL.fullmatch, calls.values())):
            return f"{together};"
        states = " OR ".join(f"SQLSTATE '{state}'" for state in (FAILURE_SQLSTATE, *NATIVE_FAILURES))
        each = " ".join(self._alone(number, call) for number, call in calls.items())
        apart = f"{together} WHERE false; {each}"
        return f"{self.failures} := NULL; BEGIN {together}; EXCEPTION WHEN {states} THEN {apart} END;"

    def _alone(self, number: int, call: str) -> str:
        def noting(code_sql: str, message_sql: str) -> str:
            return f"{self.failures}[{2 * number}] := {code_sql}; {self.failures}[{2 * number + 1}] := {message_sql};"

        own = f"GET STACKED DIAGNOSTICS _code = PG_EXCEPTION_DETAIL; {noting('_code', 'SQLERRM')}"
        handlers = [f"WHEN SQLSTATE '{FAILURE_SQLSTATE}' THEN {own}"]
        for state, (code, message) in NATIVE_FAILURES.items():
            handlers.append(f"WHEN SQLSTATE '{state}' THEN {noting(quote(code), quote(pack(message)))}")
        taking = f"{self.record}.a{number} := (SELECT {call} FROM {self.frame.sql});"
        return f"DECLARE _code text; BEGIN {taking} EXCEPTION {' '.join(handlers)} END;"
