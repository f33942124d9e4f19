"""`fill`: a row for each period between the first and the last, whether or not it has records."""

from dataclasses import dataclass

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import sql, types
from chatrooms.expressions.functions.dates import step_sql
from chatrooms.tables.queries import limits

_TOO_MANY = Wording(gettext_noop("fill can make at most {most} periods. Narrow the dates, or group by a longer unit."))


@dataclass(frozen=True)
class Fill:
    key: str
    """The name of the group's column."""
    unit: str
    start: str
    end: str
    """SQL for a date. Where it is NULL, the records decide."""

    def sql(self, grouped: str, keys: list[str], names: list[str]) -> str:
        """The grouped query, whose columns `names` begin with `keys`, and the missing rows, whose totals are NULL."""
        ends = ", ".join(
            f"date_trunc('{self.unit}', coalesce({given}, {extreme}({self.key}))::timestamp) AS {name}"
            for name, given, extreme in (("first", self.start, "min"), ("last", self.end, "max"))
        )
        step = f"interval {step_sql(self.unit)}"
        failure = sql.fail("limit_exceeded", _TOO_MANY(most=f"{limits.FILLED_PERIODS:,}"), types.DATE)
        last = f"CASE WHEN first + {limits.FILLED_PERIODS} * {step} <= last THEN {failure} ELSE last END"
        tables = [
            f"(SELECT generate_series(first, {last}, {step})::date AS {self.key} FROM (SELECT {ends} FROM _g) _e) _p"
        ]
        if others := [key for key in keys if key != self.key]:
            tables.append(f"(SELECT DISTINCT {', '.join(others)} FROM _g) _o")
        missing = f"SELECT {', '.join(keys)} FROM {', '.join(tables)} EXCEPT SELECT {', '.join(keys)} FROM _g"
        padded = ", ".join(name if name in keys else "NULL" for name in names)
        return f"WITH _g AS ({grouped}) SELECT {', '.join(names)} FROM _g UNION ALL SELECT {padded} FROM ({missing}) _m"
