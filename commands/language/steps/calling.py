"""`call`. The callee's steps are compiled in its place, so that a run is still one function."""

from typing import Any, ClassVar, Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field

from chatrooms.core.wording import Wording, for_reader
from chatrooms.expressions import (
    WHOLE_DATA,
    ProblemError,
    Scope,
    Value,
    compile_condition,
    did_you_mean,
    quote,
    to_json,
    types,
)
from chatrooms.tables.schema.column_types import Target
from commands.language import limits
from commands.language.compiling.context import CALLER, UNKNOWN, Frame, Site
from commands.language.compiling.function import Callee
from commands.language.compiling.messages import worded_sql
from commands.language.compiling.outputs import ObjectList, compile_json
from commands.language.input_fields import InputField
from commands.language.parts import Expression, Unread
from commands.language.problems import Report
from commands.language.steps.base import Step
from commands.language.words.expressions import Speaker

_BARRED = Wording(gettext_noop("This calls a command that you may not run."))


class Call(Step):
    """Runs another command, by name or id, in the same transaction, and gives its output. A list input may be given
    as `{from, fields}`."""

    example: ClassVar = {"name": "sale", "command": "Sell", "inputs": {"sku": "$input.sku", "qty": 1}}

    kind: Literal["call"]
    command: str
    inputs: dict[str, Unread[Expression | ObjectList]] = Field({}, max_length=limits.INPUTS)

    def compile(self, site: Site) -> None:
        callee = self._callee(site.at("command"))
        if callee is None:
            for name, source in self.inputs.items():
                compile_json(site.at("inputs", name), source)
        site.define(self.name, self._run(site, callee) if callee else UNKNOWN).from_input = True

    def _callee(self, site: Site) -> Callee | None:
        frame, function = site.frame, site.function
        try:
            callee = function.library.find(self.command, by_author=frame.author is not None)
        except ProblemError as error:
            site.report(error)
            return None
        if callee.id in frame.callers:
            site.error("call_cycle", _("A command cannot call itself, directly or through others."))
        elif len(frame.callers) > limits.CALL_DEPTH:
            site.error("limit_exceeded", _("The call depth is limited to {limit}.").format(limit=limits.CALL_DEPTH))
        elif function.step_count > limits.STEPS_WITH_CALLS:
            limit = f"{limits.STEPS_WITH_CALLS:,}"
            site.error(
                "limit_exceeded",
                _("With the steps of each call counted, a command may have {limit} steps.").format(limit=limit),
            )
        elif not function.has_room_for(callee.definition):
            site.error("limit_exceeded", for_reader(limits.TOO_LARGE))
        else:
            site.store(callee.id)
            frame.callee_ids.add(callee.id)
            function.callee_ids.add(callee.id)
            return callee
        return None

    def _run(self, site: Site, callee: Callee) -> Value:
        outer, place = site.frame, site.at("command")
        if callee.run_if:
            _require_run_if(site, callee.run_if)
        frame = Frame(
            site.function,
            Report(),
            outer.open_definition,
            arguments=site.function.declare("jsonb"),
            callers=(*outer.callers, callee.id),
            called_at=(*outer.called_at, *site.location),
        )
        definition = frame.open_definition(Site(frame, ("definition",), loops=site.loops), callee.definition)
        output = definition.compile(self._pass_inputs(site, callee, definition.inputs, frame.arguments))
        for problem in frame.report.errors[:1]:
            is_about_all = problem.error in ("call_cycle", "limit_exceeded")
            lead = "" if is_about_all else _("{callee} cannot run from here: ").format(callee=callee.name)
            place.error(problem.error, lead + problem.message, problem.hint)
        if outer.author and not frame.table_ids <= outer.author.manages:
            place.error("forbidden", _("You do not manage every table that {callee} uses.").format(callee=callee.name))
        if callee.definition.get("triggers"):
            message = _("The callbacks of {name} are not sent when it is called.").format(name=callee.name)
            place.advise("callbacks_not_sent", message)
        outer.table_ids |= frame.table_ids
        return output

    def _pass_inputs(
        self, site: Site, callee: Callee, fields: tuple[InputField, ...], arguments: str
    ) -> dict[str, types.Type]:
        declared, given_types = {field.name: field for field in fields}, {}
        site.emit(f"{arguments} := '{{}}';")
        for name, source in self.inputs.items():
            place = site.at("inputs", name)
            if name not in declared:
                place.error(
                    "unknown_input",
                    _("{callee} has no input '{name}'.").format(callee=callee.name, name=name),
                    did_you_mean(name, declared),
                )
                compile_json(place, source)
                continue
            json_sql, given_types[name], given_sql = _argument(place, declared[name], source)
            passing = f"{arguments} := {arguments} || jsonb_build_object({quote(name)}, {json_sql});"
            site.emit(f"IF {given_sql} THEN {passing} END IF;" if given_sql else passing)
        if missing := [field.name for field in fields if field.must_be_given and field.name not in self.inputs]:
            site.at("inputs").error("missing_input", f"{callee.name} needs: {', '.join(missing)}.")
        return given_types

    def words(self, say: Speaker) -> str:
        running = say("Run the command {command}", command=say.name(self.command))
        return say.sentence(running + say.settings(self.inputs), self.name)


def _require_run_if(site: Site, run_if: str) -> None:
    """Whoever runs the caller must meet the callee's condition, once the `call` is reached."""
    compiled = compile_condition(run_if, Scope(site.function.snapshot, WHOLE_DATA, CALLER))
    site.refuse_if("true" if compiled.problems else f"({compiled.sql}) IS NOT TRUE", "not_found", worded_sql(_BARRED()))


def _argument(site: Site, field: InputField, source: Any) -> tuple[str, types.Type, str | None]:
    """Its jsonb SQL, its type in the callee, and whether it was given if it is the caller's own optional input."""
    if not field.fields:
        compiled = site.value(source, field.value_type)
        held = compiled.type if Target.FILES in field.targets_within else field.value_type
        return to_json(compiled.term, site.time_zone), held, site.was_given(compiled)
    json_sql, given = compile_json(site, source)
    return json_sql, _fitted(site, field, given), site.was_given(site.trial(source))


def _fitted(site: Site, field: InputField, given: types.Type) -> types.Type:
    """Objects pass as JSON, so each of their fields must already have the JSON form that the callee reads."""
    wanted = field.value_type
    if given in (types.NULL, types.UNKNOWN, types.ListType(types.NULL)):
        return wanted
    if field.fields and isinstance(given, types.ListType) and isinstance(given.item, types.ObjectType):
        offered = dict(given.item.fields)
        if missing := [each.name for each in field.fields if each.must_be_given and each.name not in offered]:
            site.error(
                "missing_input",
                _("Each item of '{field}' needs: {names}.").format(field=field.name, names=", ".join(missing)),
            )
        fitted = tuple((each.name, _fitted(site, each, offered.get(each.name, types.NULL))) for each in field.fields)
        return types.ListType(types.ObjectType(fitted, frozenset(each.name for each in field.fields if each.required)))
    if not field.fields and _reads_as(given, wanted):
        return given if Target.FILES in field.targets_within else wanted
    hint = _('Build it with {"from": a list, "fields": {name: expression of $item}}.') if field.fields else None
    site.error(
        "type_mismatch",
        _("'{field}' must be {wanted}, but is given {given}.").format(field=field.name, wanted=wanted, given=given),
        hint,
    )
    return wanted


def _reads_as(given: types.Type, wanted: types.Type) -> bool:
    match given, wanted:
        case types.ListType(item=one), types.ListType(item=other):
            return _reads_as(one, other)
        case types.IntegerType(), types.DecimalType() | types.LinkType():
            return True
    return type(given) is type(wanted) and types.unify(given, wanted) is not None
