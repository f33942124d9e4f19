"""JSON Schemas of what a command takes and gives."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from chatrooms.expressions import Schema, types
from commands.language import limits
from commands.language.input_fields import InputField

JsonSchema = dict[str, Any]
Refine = Callable[[InputField, JsonSchema], JsonSchema]

_OUTPUT_FORMS: dict[type, JsonSchema] = {
    types.BooleanType: {"type": ["boolean", "null"]},
    types.IntegerType: {"type": ["integer", "null"]},
    types.LinkType: {"type": ["integer", "null"], "description": "A record id."},
    types.DecimalType: {"type": ["string", "null"], "description": "An exact decimal number."},
    types.DateType: {"type": ["string", "null"], "format": "date"},
    types.DatetimeType: {"type": ["string", "null"], "format": "date-time"},
    types.UserType: {"type": ["string", "null"], "format": "uuid"},
    types.AttachmentType: {"type": ["array", "null"], "items": {"type": "object"}},
}


def object_schema(
    fields: Sequence[InputField], tables: Schema, refine: Refine = lambda _field, schema: schema
) -> JsonSchema:
    """`refine` has the last word on each input's schema, at any depth."""
    return {
        "type": "object",
        "properties": {field.name: _input_schema(field, tables, refine) for field in fields},
        "required": [field.name for field in fields if field.must_be_given],
        "additionalProperties": False,
    }


def _input_schema(field: InputField, tables: Schema, refine: Refine) -> JsonSchema:
    if field.type == "list":
        items = _input_schema(field.of, tables, refine) if field.of else object_schema(field.fields, tables, refine)
        schema: JsonSchema = {"type": "array", "items": items, "maxItems": limits.LIST_ITEMS}
    else:
        schema = field.kind.json_schema(field.rules)
    notes = [field.description] if field.description else []
    if field.table_id:
        notes.append(f"The id of a record of {tables.table(field.table_id).name}.")
    if field.kind.has_scale:
        notes.append(f"At most {field.scale} decimal places.")
    for side, word, bound in (("min", "least", field.min), ("max", "most", field.max)):
        if bound is None:
            continue
        if field.kind.has_length:
            schema[f"{side}{'Length' if field.kind.free_text else 'Items'}"] = bound
        elif field.kind.is_number:
            schema[f"{side}imum"] = bound if field.kind.is_whole_number else float(Decimal(bound))
        else:
            notes.append(f"It {field.bound_complaint(word, bound)}.")
    if not field.required:
        schema = nullable(schema)
    extras = {"title": field.label, "description": " ".join(notes) or None, "pattern": field.pattern}
    schema |= {key: value for key, value in (extras | {"default": field.default}).items() if value is not None}
    return refine(field, schema)


def nullable(schema: JsonSchema) -> JsonSchema:
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    return schema | {"type": [*kinds, "null"]} | ({"enum": [*schema["enum"], None]} if "enum" in schema else {})


def output_schema(output: types.ObjectType) -> JsonSchema:
    properties = {name: value_schema(held) for name, held in output.fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


def value_schema(held: types.Type) -> JsonSchema:
    if isinstance(held, types.ObjectType):
        # An object that came in as an input lacks the optional fields that were left out.
        return {"type": ["object", "null"], "properties": output_schema(held)["properties"]}
    if isinstance(held, types.ListType):
        return {"type": ["array", "null"], "items": value_schema(held.item)}
    return _OUTPUT_FORMS.get(type(held), {"type": ["string", "null"]})
