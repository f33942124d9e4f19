"""When a trigger fires: its condition, and its date if it has one."""

from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.expressions import Compiled, Value, compile_condition, compile_expression, quote, types
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes.engine.checks import change_scope
from commands.automation.formulas import Formulas
from commands.automation.models import Trigger
from commands.automation.schemas import FiringDate

# The alias of a row whose `now` is the moment of a search for dates.
CLOCK = "w_clock"


@dataclass(frozen=True)
class Condition:
    """`formulas` has what checking it found."""

    formulas: Formulas
    when: Compiled | None
    date: Compiled | None


def compile_trigger_condition(
    snapshot: Snapshot,
    table: SnapshotTable,
    when: str,
    date: FiringDate | None,
    owner_id: UUID,
    readable: frozenset[str] | None = None,
) -> Condition:
    """No write sets off a date trigger, so there `$user` is its owner."""
    scope = change_scope(snapshot, table, readable=readable)
    if date:
        scope = scope.bind("user", Value(f"{quote(str(owner_id))}::uuid", types.USER, True))
        scope = scope.bind("now", Value(f"{CLOCK}.now", types.DATETIME, True))
    formulas = Formulas(snapshot, scope)
    test = compile_condition(when, scope) if when.strip() else None
    if test:
        formulas.add("when", test)
    return Condition(formulas, test, _compile_date(formulas, date.value) if date else None)


def _compile_date(formulas: Formulas, text: str) -> Compiled:
    compiled = compile_expression(text, formulas.scope)
    formulas.add("date.value", compiled)
    names = {name for name, *_path in compiled.usage.references}
    # A date that moved with the clock would be a new one each time it was looked at.
    if not compiled.problems and (compiled.type not in (types.DATE, types.DATETIME) or names != {"row"}):
        formulas.report("date.value", "type_mismatch", _("This must be a date of the record, such as $row.Due."))
    return compiled


def date_of(trigger: Trigger) -> FiringDate | None:
    return trigger.date and FiringDate(**trigger.date)


def condition_of(snapshot: Snapshot, trigger: Trigger) -> Condition:
    table = snapshot.get_table(trigger.table_id)
    return compile_trigger_condition(snapshot, table, trigger.when, date_of(trigger), trigger.creator_id)
