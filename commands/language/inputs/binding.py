"""The statements that read a command's inputs into variables, and check what only the database can."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils import translation
from django.utils.translation import gettext_noop

from chatrooms.core import json
from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import WHOLE_DATA, Value, from_json, quote, types
from chatrooms.expressions.formats import json_field
from chatrooms.tables.schema.column_types import Target
from chatrooms.tables.writes.engine.program_sql import step_marker
from commands.language import limits
from commands.language.compiling.context import Site
from commands.language.compiling.messages import filled_sql
from commands.language.input_fields import InputField
from commands.language.inputs.patterns import for_postgresql

# The run puts each input's path in front.
_BROKEN = Wording(gettext_noop("{path} {complaint}."))
_NOT_A_USER = Wording(gettext_noop("{path} must be a user of this company."))
_NOT_ACCEPTED = Wording(gettext_noop("{path} must be a record of {table} that this command accepts."))
_NOT_AS_DESCRIBED = Wording(gettext_noop("{path} must be a record of {table} that this command accepts. {description}"))
_NOT_A_RECORD = Wording(gettext_noop("{path} must be a record of {table}."))


def json_literal(value: Any) -> str:
    return f"{quote(json.dumps(value).decode())}::jsonb"


def bind_inputs(site: Site, fields: Sequence[InputField], given_types: Mapping[str, types.Type]) -> None:
    """`given_types` are a caller's own types for its arguments, which know what columns their files came from."""
    frame = site.frame
    if frame.called_at:
        site.emit(f"{frame.arguments} := {_with_defaults(fields, frame.arguments)};")
    for field in fields:
        value = site.variable(given_types.get(field.name, field.value_type), field.required)
        site.emit(f"{value.sql} := {json_field(frame.arguments, field.name, value.type)};")
        frame.inputs[field.name] = value
        if not field.required and field.default is None:
            frame.omissible.add(field.name)
    for field in fields:
        if not frame.called_at:
            site.emit(step_marker(f"inputs.{field.name}"))
        _guard(site, field, f"({frame.arguments} -> {quote(field.name)})", quote(field.name))


def _with_defaults(fields: Sequence[InputField], object_sql: str, depth: int = 1) -> str:
    defaults = {field.name: field.default for field in fields if field.default is not None}
    filled = f"{json_literal(defaults)} || {object_sql}"
    for field in fields:
        if field.fields:
            items = f"jsonb_array_elements(nullif({object_sql} -> {quote(field.name)}, 'null')) _d{depth}(item)"
            each = _with_defaults(field.fields, f"_d{depth}.item", depth + 1)
            listed = f"jsonb_build_object({quote(field.name)}, jsonb_agg({each}))"
            filled += f" || coalesce((SELECT {listed} FROM {items} HAVING count(*) > 0), '{{}}')"
    return filled


def _guard(site: Site, field: InputField, json_sql: str, path_sql: str) -> None:
    """A callee's inputs were worked out in the database, so all of their rules are checked there."""
    is_called = bool(site.frame.called_at)
    if not is_called and not field.targets_within & {Target.RECORD, Target.USER}:
        return
    # The function is shared by every caller, so its text cannot depend on one caller's language.
    with translation.override(None):
        rules = _broken_rules(field, json_sql) if is_called else []
    faults = [(condition, filled_sql(_BROKEN, {"complaint": each}, path=path_sql)) for condition, each in rules]
    value_sql = from_json(json_sql, field.value_type)
    if field.kind.holds_link:
        faults.append(_missing_record(site, field, value_sql, path_sql))
    elif field.kind.holds_user:
        company = quote(site.function.snapshot.company_id)
        known = f"SELECT FROM core_user u WHERE u.id = {value_sql} AND u.company_id = {company}"
        unknown = f"{value_sql} IS NOT NULL AND NOT EXISTS ({known})"
        faults.append((unknown, filled_sql(_NOT_A_USER, path=path_sql)))
    for condition, message_sql in faults:
        site.refuse_if(condition, "invalid_inputs", message_sql)
    if field.type == "list":
        _guard_items(site, field, json_sql, path_sql)


def _guard_items(site: Site, field: InputField, json_sql: str, path_sql: str) -> None:
    item, index = site.function.declare("jsonb"), site.function.declare("integer")
    item_path = f"{path_sql} || '[' || {index} || ']'"
    site.emit(f"{index} := 0;", f"FOR {item} IN SELECT jsonb_array_elements(nullif({json_sql}, 'null')) LOOP")
    if field.of:
        _guard(site, field.of, item, item_path)
    for child in field.fields:
        _guard(site, child, f"({item} -> {quote(child.name)})", f"{item_path} || {quote(f'.{child.name}')}")
    site.emit(f"{index} := {index} + 1;", "END LOOP;")


def _missing_record(site: Site, field: InputField, id_sql: str, path_sql: str) -> tuple[str, str]:
    table = site.function.snapshot.table(field.table_id or "")
    found, complaint = f"t.id = {id_sql}", _NOT_A_RECORD
    parameters = {"path": path_sql, "table": quote(table.name)}
    if field.where is not None:
        place = replace(site, location=(*field.location, "where")).lending(row=Value("t", table.row_type, True))
        found += f" AND ({place.condition(field.where, lenient=True).sql})"
        complaint = _NOT_ACCEPTED
        if field.description:
            complaint, parameters["description"] = _NOT_AS_DESCRIBED, quote(field.description)
    missing = f"{id_sql} IS NOT NULL AND NOT EXISTS (SELECT FROM {WHOLE_DATA.source(table)} t WHERE {found})"
    return missing, filled_sql(complaint, **parameters)


def _broken_rules(field: InputField, json_sql: str) -> list[tuple[str, str]]:
    """For each rule: the SQL that is true when it is broken, and the complaint."""
    present, value_sql = f"nullif({json_sql}, 'null')", from_json(json_sql, field.value_type)
    rules: list[tuple[str, str]] = [(f"{present} IS NULL", _("is required"))] if field.required else []
    if field.kind.has_length:
        measure = f"length({value_sql})" if field.kind.free_text else f"jsonb_array_length({present})"
        bound_type: types.Type = types.INTEGER
    else:
        measure, bound_type = value_sql, field.value_type
    for word, operator, bound in (("least", "<", field.min), ("most", ">", field.max)):
        if bound is not None:
            limit = from_json(json_literal(bound), bound_type)
            rules.append((f"{measure} {operator} {limit}", field.bound_complaint(word, bound)))
    if field.type == "list":
        rules.append((f"{measure} > {limits.LIST_ITEMS}", field.bound_complaint("most", limits.LIST_ITEMS)))
    if field.kind.has_scale:
        rules.append(
            (
                f"min_scale({value_sql}) > {field.scale}",
                _("must have at most {scale} decimal places").format(scale=field.scale),
            )
        )
    if field.options:
        rules.append(
            (
                f"NOT {json_literal(field.options)} @> {present}",
                _("must be one of: {options}").format(options=", ".join(field.options)),
            )
        )
    if field.pattern:
        rules.append((f"{value_sql} !~ {quote(for_postgresql(field.pattern))}", field.pattern_complaint))
    return rules
