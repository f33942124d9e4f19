"""A record's values as form controls, and what those controls send back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatrooms.core.pages.kit import FieldErrors
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.column_types import BadValue
from chatrooms.tables.pages.cells import Record, colour_of, file_url, form_texts, shown_text
from chatrooms.tables.pages.fields import Field, Sheet


@dataclass(frozen=True)
class Control:
    sheet: Sheet
    field: Field
    record: Record

    @property
    def value(self) -> Any:
        return self.record["values"].get(self.field.key)

    @property
    def texts(self) -> list[str]:
        return form_texts(self.field, self.value)

    @property
    def text(self) -> str:
        return "".join(self.texts[:1])

    @property
    def shown(self) -> str:
        return shown_text(self.field, self.record)

    @property
    def options(self) -> list[tuple[str, str]]:
        return [(option, colour_of(self.field, option)) for option in self.field.column.options]

    @property
    def files(self) -> list[dict[str, Any]]:
        return [{**file, "url": file_url(self.sheet, self.record, file)} for file in self.value or ()]

    @property
    def choices_url(self) -> str:
        return f"{self.sheet.url}/columns/{self.field.id}/choices"


def controls_for(sheet: Sheet, record: Record) -> list[Control]:
    return [Control(sheet, field, record) for field in sheet.fields.values()]


def posted_values(request: HttpRequest, sheet: Sheet, *, changed_only: bool) -> dict[str, Any]:
    """The values of the fields that the form lists, by column id.

    With `changed_only`, a field still as the form first showed it is left out, so that saving a record does
    not put back what someone else has changed meanwhile.
    """
    values, errors = {}, {}
    for field in map(sheet.field, request.POST.getlist("field")):
        texts = request.POST.getlist(field.id)
        if field.shows == "attachment":
            texts += [str(upload_file(sheet.access, file).id) for file in request.FILES.getlist(f"{field.id}-new")]
        try:
            value = _read(field, texts)
            if changed_only and "compare" in request.POST and _is_unchanged(request, field, value):
                continue
            if value is None and field.column.required:
                errors[field.id] = _("{column} is required.").format(column=field.name)
            values[field.id] = value
        except BadValue as error:
            errors[field.id] = error.about(field.name)
    if errors:
        raise FieldErrors(errors)
    return values


def _is_unchanged(request: HttpRequest, field: Field, value: Any) -> bool:
    try:
        return bool(_read(field, request.POST.getlist(f"{field.id}-was")) == value)
    except BadValue:  # The column has changed since the form was shown.
        return False


def _read(field: Field, texts: Sequence[str]) -> Any:
    kind, rules = field.column.kind, field.column.rules
    if field.shows == "boolean":
        return any(kind.read_text(text, rules) for text in texts)
    if field.shows in ("multi_select", "attachment"):
        return kind.read([text for text in texts if text], rules)
    # Browsers send each line break as CR LF.
    return kind.to_json(kind.read_text("".join(texts[:1]).replace("\r\n", "\n"), rules), rules)
