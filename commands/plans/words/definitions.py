"""Tells a command from its definition alone, since its tables may not exist yet, or may have changed since."""

from collections.abc import Iterator
from dataclasses import dataclass

from chatrooms.expressions import Schema, Table, types
from commands.language.definition import Definition
from commands.language.description import Narrator
from commands.language.input_fields import InputField
from commands.language.parts import read_part
from commands.language.problems import Report
from commands.language.words.expressions import Speaker
from commands.language.words.names import Namer
from commands.plans.schemas import Object

_PLAIN_KEYS = ("label", "required", "default", "min", "max", "pattern", "scale", "where")


@dataclass(frozen=True)
class _WrittenInput(InputField):
    like: Object | None = None


class WrittenNarrator(Narrator):
    @classmethod
    def of_definition(cls, written: Object) -> "WrittenNarrator":
        """`written` is a valid definition, by names."""
        definition = read_part(Definition, written, (), Report()) or Definition(version=2)
        fields = tuple(map(_input, written.get("inputs") or ()))
        every = list(_with_children(fields))
        linked = {each.table_id for each in every if each.table_id}
        schema = Schema(tuple(Table(name, name, "", ()) for name in linked), "UTC", "")
        labels = {each.name: each.label for each in fields if each.label}
        say = Speaker(labels, frozenset(each.name for each in every if each.kind.has_date))
        return cls(say, Namer(schema, {}), fields, definition, is_valid=True)

    def kind_of(self, field: InputField) -> str:
        if not (isinstance(field, _WrittenInput) and field.like):
            return super().kind_of(field)
        say = self.say
        kind = say("a value for {0} of {1}", say.name(field.like["column"]), say.name(field.like["table"]))
        return say("; ").join([kind + say.where(field.where), *self._rules(field)])


def _input(written: Object | str) -> InputField:
    written = {"type": written} if isinstance(written, str) else written
    # Without its column, the bounds of an input that follows one are told as those of a number.
    return _WrittenInput(
        name=written.get("name", ""),
        type=written.get("type") or "integer",
        value_type=types.UNKNOWN,
        like=written.get("like"),
        options=tuple(written.get("options") or ()),
        table_id=written.get("table"),
        fields=tuple(map(_input, written.get("fields") or ())),
        of=_input(written["of"]) if written.get("of") else None,
        **{key: written[key] for key in _PLAIN_KEYS if written.get(key) is not None},
    )


def _with_children(fields: tuple[InputField, ...]) -> Iterator[InputField]:
    for field in fields:
        yield field
        yield from _with_children(field.children)
