"""`let`, `set` and `assert`."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import Compiled, Value, assignment, did_you_mean, types
from commands.language.compiling.advice import Binding
from commands.language.compiling.context import Site
from commands.language.compiling.messages import own_message_sql
from commands.language.parts import Expression
from commands.language.steps.base import Step
from commands.language.words.expressions import Speaker


def _assign(site: Site, variable: Value, source: Any, trial: Compiled) -> None:
    fits = variable.type in (trial.type, types.UNKNOWN)
    compiled = site.accept(source, trial) if fits else site.value(source, variable.type)
    site.emit(assignment(variable.sql, compiled))


class Let(Step):
    """Makes a variable. Its type widens to fit its `set`s, so `0`, `[]` and `null` are fine starts."""

    example: ClassVar = {"name": "total", "value": 0}

    kind: Literal["let"]
    name: str = Field(max_length=100)
    value: Expression

    def compile(self, site: Site) -> None:
        trial = site.at("value").trial(self.value)
        widened = site.function.widened.get((*site.frame.called_at, *site.location), trial.type)
        variable = site.variable(types.unify(trial.type, widened) or trial.type)
        _assign(site.at("value"), variable, self.value, trial)
        binding = site.define(self.name, variable)
        binding.settable = True
        site.frame.ledger.made_to_be_read.append(binding)

    def words(self, say: Speaker) -> str:
        return say("Let {name} be {value}.", name=say.name(self.name), value=say.value(self.value))


class Set(Step):
    """Changes a variable that a `let` of this or an enclosing block made, such as a running total."""

    example: ClassVar = {"name": "total", "value": "$total + $line.qty"}

    kind: Literal["set"]
    name: str = Field(max_length=100)
    value: Expression

    def compile(self, site: Site) -> None:
        place, binding = site.at("value"), self._variable(site)
        trial = place.trial(self.value)
        if binding is None:
            place.accept(self.value, trial)
            return
        wider = types.unify(binding.value.type, trial.type)
        if wider and wider not in (binding.value.type, types.UNKNOWN):
            binding.value = replace(binding.value, type=wider)
            site.function.widened[(*site.frame.called_at, *binding.location)] = wider
            site.function.unsettled = site.frame.called_at or binding.location
        _assign(place, binding.value, self.value, trial)
        binding.from_input |= site.follows_caller

    def _variable(self, site: Site) -> Binding | None:
        binding = site.names.get(self.name)
        if binding is None:
            variables = [name for name, each in site.names.items() if each.settable]
            hint = did_you_mean(self.name, variables) or _(
                "Make it with a `let` first, outside any loop that adds to it."
            )
            site.at("name").error(
                "unknown_variable", _("There is no variable ${name} here.").format(name=self.name), hint
            )
        elif not binding.settable and binding.value.type != types.UNKNOWN:
            hint = _("Only a variable made by `let` can be set. To change a record, use `update`.")
            site.at("name").error("not_a_variable", _("${name} is the result of a step.").format(name=self.name), hint)
        return binding if binding and binding.settable else None

    def words(self, say: Speaker) -> str:
        name, value = say.name(self.name), say.value(self.value)
        return say("Change {name} to {value}.", name=name, value=value)


class Assert(Step):
    """Stops the run with `message`, changing nothing, unless `that` is true. With `forbidden`, as a 403."""

    example: ClassVar = {"that": "$product.Stock >= $input.qty", "message": "Only {$product.Stock} left"}

    kind: Literal["assert"]
    that: Expression
    message: str = Field(min_length=1)
    forbidden: bool = False

    def compile(self, site: Site) -> None:
        that = site.at("that").condition(self.that)
        error = "forbidden" if self.forbidden else "assertion_failed"
        site.refuse_if(f"({that.sql}) IS NOT TRUE", error, own_message_sql(site.at("message").message(self.message)))

    def words(self, say: Speaker) -> str:
        return say(
            "Check that {that}. If not, stop and say {message}",
            that=say.condition(self.that),
            message=say.message(self.message),
        )
