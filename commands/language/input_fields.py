"""An input as forms, schemas and runs see it: with `like` followed and names resolved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_core import SchemaValidator, core_schema

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types
from chatrooms.tables.schema.column_types import COLUMN_TYPES, LIST, ColumnType, Target, ValueRules
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from commands.language.problems import Location

INPUT_TYPES = (*(name for name, kind in COLUMN_TYPES.items() if kind.writable), LIST.name)


@dataclass(frozen=True)
class InputField:
    """`default`, `min` and `max` are in their JSON forms."""

    name: str
    type: str
    value_type: types.Type
    location: Location = ()
    time_zone: str = "UTC"
    label: str | None = None
    description: str | None = None
    required: bool = True
    default: Any = None
    min: Any = None
    max: Any = None
    pattern: str | None = None
    scale: int = DEFAULT_SCALE
    options: tuple[str, ...] = ()
    table_id: str | None = None
    where: Any = None
    fields: tuple["InputField", ...] = ()
    of: "InputField | None" = None

    @cached_property
    def kind(self) -> ColumnType:
        return LIST if self.type == LIST.name else COLUMN_TYPES[self.type]

    @cached_property
    def rules(self) -> ValueRules:
        return ValueRules(self.scale, self.options, self.time_zone, exact=True)

    @cached_property
    def bounds(self) -> tuple[Any, Any]:
        """`min` and `max`, ready to compare with a length or a value."""
        if self.kind.has_length:
            return self.min, self.max
        return self.kind.read(self.min, self.rules), self.kind.read(self.max, self.rules)

    @cached_property
    def matcher(self) -> SchemaValidator:
        """Its engine takes linear time, so no pattern can hold up the process."""
        return SchemaValidator(core_schema.str_schema(pattern=self.pattern, regex_engine="rust-regex"))

    @property
    def shown_label(self) -> str:
        return self.label or label_of(self.name)

    @property
    def must_be_given(self) -> bool:
        return self.required and self.default is None

    @property
    def children(self) -> tuple["InputField", ...]:
        return (self.of,) if self.of else self.fields

    @cached_property
    def targets_within(self) -> frozenset[Target]:
        """What its values refer to, at any depth."""
        own = [self.kind.refers_to] if self.kind.refers_to else []
        return frozenset(own).union(*(child.targets_within for child in self.children))

    def bound_complaint(self, word: str, bound: Any) -> str:
        """`word` is "least" or "most"."""
        if self.kind.free_text:
            least, most = _("must have a length of at least {bound}"), _("must have a length of at most {bound}")
        elif self.kind.is_list:
            least, most = _("must list at least {bound}"), _("must list at most {bound}")
        elif self.kind.has_date:
            least, most = _("must be {bound} or later"), _("must be {bound} or earlier")
        else:
            least, most = _("must be at least {bound}"), _("must be at most {bound}")
        return (least if word == "least" else most).format(bound=bound)

    @property
    def pattern_complaint(self) -> str:
        return _("must match the pattern {pattern}").format(pattern=self.pattern)


def label_of(name: str) -> str:
    """`unit_price` as "Unit price"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]
