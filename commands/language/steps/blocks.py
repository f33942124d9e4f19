"""Blocks of steps: `if`, `for_each`, and the registry of the kinds that a block may hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, get_args

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import did_you_mean, types
from commands.language import limits
from commands.language.compiling.advice import Binding
from commands.language.compiling.context import UNKNOWN, Site
from commands.language.compiling.outputs import item_type
from commands.language.parts import Expression, Unread, read_part
from commands.language.problems import Location, Report
from commands.language.steps.base import Step
from commands.language.steps.calling import Call
from commands.language.steps.querying import QueryStep
from commands.language.steps.reading import Find, Get
from commands.language.steps.sending import MailStep, NotifyStep
from commands.language.steps.variables import Assert, Let, Set
from commands.language.steps.writing import Delete, Insert, Update, Upsert
from commands.language.words.expressions import Speaker

BLOCK_KEYS = ("steps", "then", "else")
_OTHER_NAMES = {"create": "insert", "add": "insert", "loop": "for_each", "select": "query", "check": "assert"}


class If(Step):
    """Runs `then` when `condition` is true, and otherwise `else`. Names made inside end with their block: to keep a
    result, `let` a variable before and `set` it inside."""

    example: ClassVar = {"condition": "$product.Stock = 0", "then": [], "else": []}

    kind: Literal["if"]
    condition: Expression
    then: list[Unread["AnyStep"]]
    otherwise: list[Unread["AnyStep"]] = Field([], alias="else")

    def compile(self, site: Site) -> None:
        # In brackets, a CASE's own THEN does not end the condition.
        site.emit(f"IF ({site.at('condition').condition(self.condition).sql}) THEN")
        compile_block(site.inner_block().at("then"), self.then)
        if self.otherwise:
            site.emit("ELSE")
            compile_block(site.inner_block().at("else"), self.otherwise)
        site.emit("END IF;")

    def words(self, say: Speaker) -> str:
        return say("If {condition}:", condition=say.condition(self.condition))

    def blocks(self) -> dict[str, Sequence[object]]:
        return {"then": self.then, "else": self.otherwise}


class ForEach(Step):
    """Runs `steps` for each item of the list `in`, which is fixed at the start. Inside, `$name` is the item and
    `index` names its position from 1. `while` is checked before each item, and ends the loop."""

    example: ClassVar = {"name": "line", "in": "$input.lines", "steps": []}

    kind: Literal["for_each"]
    items: Expression = Field(alias="in")
    steps: list[Unread["AnyStep"]]
    going_on: Expression = Field(None, alias="while")
    index: str | None = Field(None, max_length=100)

    def compile(self, site: Site) -> None:
        items = site.at("in").value(self.items)
        item = site.variable(item_type(site.at("in"), items.type))
        inside = replace(site.inner_block(), loops=(*site.loops, site.location))
        if self.name is None:
            inside.names.pop("item", None)
        inside.define("item" if self.name is None else self.name, item)
        counting = []
        if self.index is not None:
            position = site.variable(types.INTEGER, True)
            inside.define(self.index, position, "index")
            site.emit(f"{position.sql} := 0;")
            counting.append(f"{position.sql} := {position.sql} + 1;")
        site.emit(f"FOREACH {item.sql} IN ARRAY coalesce({items.sql}, '{{}}') LOOP", *counting)
        if self.going_on is not None:
            site.emit(f"EXIT WHEN ({inside.at('while').condition(self.going_on).sql}) IS NOT TRUE;")
        compile_block(inside.at("steps"), self.steps)
        site.emit("END LOOP;")

    def words(self, say: Speaker) -> str:
        name, items = say.name(self.name or "item"), say.value(self.items)
        each = say("For each {name} in {items}", name=name, items=items)
        if self.index:
            each += say(" (counted as {index})", index=say.name(self.index))
        if self.going_on is not None:
            each += say(", as long as {condition}", condition=say.condition(self.going_on))
        return each + say(":")

    def blocks(self) -> dict[str, Sequence[object]]:
        return {"steps": self.steps}


_Kinds = (
    Get
    | Find
    | QueryStep
    | Let
    | Set
    | Assert
    | Insert
    | Update
    | Upsert
    | Delete
    | If
    | ForEach
    | Call
    | NotifyStep
    | MailStep
)
AnyStep = Annotated[_Kinds, Field(discriminator="kind")]
STEP_KINDS: dict[str, type[Step]] = {get_args(kind.__annotations__["kind"])[0]: kind for kind in get_args(_Kinds)}


def read_step(raw: object, location: Location, report: Report) -> Step | None:
    kind = raw.get("kind") if isinstance(raw, dict) else None
    if isinstance(kind, str) and kind in STEP_KINDS:
        return read_part(STEP_KINDS[kind], raw, location, report)
    if not isinstance(raw, dict):
        report.error(location, "invalid_shape", _("A step must be a JSON object."))
    elif kind is None:
        report.error((*location, "kind"), "missing_key", _("A step needs 'kind'."), did_you_mean("", STEP_KINDS))
    else:
        hint = did_you_mean(_OTHER_NAMES.get(str(kind), str(kind)), STEP_KINDS)
        report.error((*location, "kind"), "unknown_kind", _("'{kind}' is not a kind of step.").format(kind=kind), hint)
    return None


def compile_block(site: Site, steps: Sequence[object]) -> None:
    for index, raw in enumerate(steps):
        if len(site.frame.report.errors) >= limits.ERRORS:
            return
        place = replace(site.at(index), mentioned=set())
        site.function.step_count += 1
        if step := read_step(raw, place.location, site.frame.report):
            place.mark(step.name or step.kind)
            step.compile(place)
        elif isinstance(raw, dict):
            _salvage(place, raw)


def _salvage(site: Site, raw: dict[str, object]) -> None:
    """A step of an unknown kind still has its name, and its inner steps are still checked."""
    if isinstance(name := raw.get("name"), str):
        site.names.setdefault(name, Binding(name, UNKNOWN, site.location))
    for key in BLOCK_KEYS:
        if isinstance(inner := raw.get(key), list):
            compile_block(site.inner_block().at(key), inner)
