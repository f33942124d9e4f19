import csv
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, ValueRules

_OPTIONS_NAMED = 10


def _option(value: Any, rules: ValueRules) -> str:
    if isinstance(value, str) and value in rules.options:
        return value
    named = rules.options
    if len(named) > _OPTIONS_NAMED:
        nearest = get_close_matches(str(value)[:200], named, _OPTIONS_NAMED, cutoff=0)
        named = (*nearest, "…")
    options = ", ".join(named)
    raise BadValue(_("must be one of: {options}").format(options=options))


def split_options(text: str) -> list[str]:
    """Read `a, "b, c"` as two options."""
    try:
        cells = next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise BadValue(_("must be options separated by commas")) from None
    return [cell.strip() for cell in cells if cell.strip()]


def _quoted(option: str) -> str:
    if "," not in option and '"' not in option:
        return option
    return '"' + option.replace('"', '""') + '"'


class Select(ColumnType):
    name = "select"
    label = gettext_lazy("Single choice")
    icon = "select"
    widget = "select"
    described_as = pgettext_lazy("plain words", "one of {options}")
    doc = "One of `options`. JSON: a string."
    sql_type = "text"
    keys = ColumnType.keys | {"options"}

    def value_type(self, rules: ValueRules, link: types.LinkType | None) -> types.Type:
        return types.TextType(rules.options)

    def json_schema(self, rules: ValueRules) -> dict[str, Any]:
        return {"type": "string", "enum": list(rules.options)}

    def from_json(self, value: Any, rules: ValueRules) -> str:
        return _option(value, rules)

    def from_text(self, text: str, rules: ValueRules) -> str:
        # A multi-select writes an option that has a comma in quotes.
        named = [text] if text in rules.options else split_options(text)
        return _option(named[0] if len(named) == 1 else text, rules)

    def check_sql(self, column: str, options_sql: str) -> str:
        return f"{column} = ANY({options_sql})"


class MultiSelect(ColumnType):
    name = "multi_select"
    label = gettext_lazy("Multiple choice")
    icon = "list"
    widget = "multi_select"
    described_as = pgettext_lazy("plain words", "any of {options}")
    doc = "Any number of `options`. JSON: a list of strings."
    sql_type = "text[]"
    keys = frozenset({"required", "default", "options"})
    is_list = True

    def value_type(self, rules: ValueRules, link: types.LinkType | None) -> types.Type:
        return types.ListType(types.TextType(rules.options), multi_select=True)

    def json_schema(self, rules: ValueRules) -> dict[str, Any]:
        return {"type": "array", "items": Select().json_schema(rules)}

    def from_json(self, value: Any, rules: ValueRules) -> list[str] | None:
        if not isinstance(value, list):
            raise BadValue(_("must be a list of options"))
        return list(dict.fromkeys(_option(each, rules) for each in value)) or None

    def from_text(self, text: str, rules: ValueRules) -> list[str] | None:
        return self.from_json([text] if text in rules.options else split_options(text), rules)

    def as_text(self, value: Any, rules: ValueRules) -> str:
        return ", ".join(_quoted(option) for option in value)

    def check_sql(self, column: str, options_sql: str) -> str:
        return f"{column} <@ {options_sql}"
