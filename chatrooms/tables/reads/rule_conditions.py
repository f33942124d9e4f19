"""A room's access rules as SQL conditions, for one person."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA, Compiled, Scope, Table, Value, compile_condition, quote, types
from chatrooms.expressions.sight import ALWAYS, NEVER
from chatrooms.tables.reads import alike
from chatrooms.tables.reads.rule_folding import Truths, can_fail, fold, personal_conditions
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.sql import fetch_in_time

RULE_ROW = "_v"
"""The alias of the row that a rule tests, and the start of the aliases inside a rule."""
_PEOPLE_REMEMBERED = 1000
"""Someone with an open page takes two, since a careful reader has its own."""


def rule_scope(snapshot: Snapshot, user_id: UUID, table: Table | None = None, row_sql: str = RULE_ROW) -> Scope:
    """A rule is worked out on the whole data. Without a table, it has no `$row`."""
    variables = {"user": Value(f"'{user_id}'::uuid", types.USER, True)}
    if table:
        variables["row"] = Value(row_sql, table.row_type, True)
    return Scope(snapshot, WHOLE_DATA, variables, alias_prefix=RULE_ROW)


def truths_for(snapshot: Snapshot, user_ids: Collection[UUID], conditions: Collection[str]) -> dict[UUID, Truths]:
    """Conditions of `$user` and `$today`, asked afresh in one query. One that is faulty or fails is None."""
    if not (conditions and user_ids):
        return {user_id: {} for user_id in user_ids}
    tests = ", ".join(_personal_test(snapshot, condition) for condition in conditions)
    people = f"unnest('{{{','.join(map(str, user_ids))}}}'::uuid[]) _person(id)"
    found = fetch_in_time(f"SELECT _person.id, ARRAY[{tests}]::boolean[] FROM {people}")
    return {user_id: dict(zip(conditions, answers, strict=True)) for user_id, answers in found}


class Conditions:
    def __init__(self, access: RoomAccess, snapshot: Snapshot, table_ids: frozenset[str], is_careful: bool) -> None:
        self._user_id = access.user_id
        self._is_manager = access.is_manager
        self._snapshot = snapshot
        self._table_ids = table_ids
        self._is_careful = is_careful

    @cached_property
    def truths(self) -> Truths:
        """Never kept beyond one reader or one look, so that leaving a group or a role takes effect at once."""
        look = alike.current.get()
        if look and (look.access.user_id, look.snapshot.version) == (self._user_id, self._snapshot.version):
            return dict(look.truths)
        return truths_for(self._snapshot, [self._user_id], self._personal)[self._user_id]

    @staticmethod
    def ask_together(everyone: "Sequence[Conditions]") -> None:
        """Finds the `truths` of many people in one query. They share a snapshot."""
        asked = {condition for each in everyone for condition in each._personal}
        if asked:
            found = truths_for(everyone[0]._snapshot, {each._user_id for each in everyone}, asked)
            for each in everyone:
                each.truths = {condition: found[each._user_id][condition] for condition in each._personal}

    @property
    def _personal(self) -> list[str]:
        key, memo = ("personal conditions", self._table_ids), self._snapshot.memo
        if key not in memo:
            rules = (rule for table_id in self._table_ids for rule in self._snapshot.table(table_id).access_rules)
            memo[key] = sorted({condition for rule in rules for condition in personal_conditions(rule)})
        conditions: list[str] = memo[key]
        return conditions

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """A cache for values that depend only on the snapshot, the person and the results of their conditions."""
        memos: dict[Any, dict[Any, Any]] = self._snapshot.memo.setdefault("people", {})
        if len(memos) > _PEOPLE_REMEMBERED:
            memos.clear()
        person = (self._user_id, self._is_manager, self._table_ids, *self.truths.values())
        return memos.setdefault((*person, self._is_careful), {})

    def remainder(self, rule: str) -> str | bool:
        """The rule's answer for every row, or the part of it that depends on the row. No rule means yes."""
        if not rule:
            return True
        key = ("remainder", rule)
        if key not in self.memo:
            self.memo[key] = fold(rule, self.truths)
        remainder: str | bool = self.memo[key]
        return remainder

    def compiled(self, table: Table, rule: str, row_sql: str = RULE_ROW) -> Compiled | bool:
        remainder = self.remainder(rule)
        if isinstance(remainder, bool):
            return remainder
        key = ("rule", table.id, rule, row_sql)
        compiled: Compiled | None = self.memo.get(key)
        if compiled is None:
            compiled = compile_condition(remainder, self._scope(table, row_sql))
            # Cache only plain aliases: the row SQL in people's own expressions can take endless forms.
            if row_sql.isidentifier():
                self.memo[key] = compiled
        return False if compiled.problems else compiled

    def sql(self, table: Table, rule: str, row_sql: str) -> str:
        """`ALWAYS`, `NEVER`, or a condition whose NULL means no."""
        compiled = self.compiled(table, rule, row_sql)
        if isinstance(compiled, bool):
            return ALWAYS if compiled else NEVER
        if not (self._is_careful and can_fail(self._snapshot, compiled)):
            return f"({compiled.sql})"
        alone = self.compiled(table, rule)
        assert isinstance(alone, Compiled)
        query = f"SELECT {alone.sql} FROM jsonb_populate_record(NULL::{table.relation}, $1) {RULE_ROW}"
        return self._guarded(query, f"to_jsonb({row_sql})")

    def _scope(self, table: Table, row_sql: str) -> Scope:
        return rule_scope(self._snapshot, self._user_id, table, row_sql)

    def _guarded(self, query: str, image_sql: str) -> str:
        """The answer of a query about the image `$1`, or no if it fails."""
        return f"expr.holds({quote(query)}, {image_sql})"


def _personal_test(snapshot: Snapshot, condition: str) -> str:
    def compiled_for(user_sql: str) -> Compiled:
        user = Value(user_sql, types.USER, True)
        return compile_condition(condition, Scope(snapshot, WHOLE_DATA, {"user": user}, alias_prefix=RULE_ROW))

    tests: dict[str, str] = snapshot.memo.setdefault("personal tests", {})
    if (test := tests.get(condition)) is None:
        compiled = compiled_for("_person.id")
        if compiled.problems:
            test = "NULL"
        elif can_fail(snapshot, compiled):
            alone = compiled_for("($1 #>> '{}')::uuid")
            test = f"expr.holds({quote(f'SELECT {alone.sql}')}, to_jsonb(_person.id))"
        else:
            test = f"({compiled.sql}) IS TRUE"
        tests[condition] = test
    return test
