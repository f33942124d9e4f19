"""A command's inputs as form controls, and a filled form as inputs.

A control's name is `inputs.` and its path, such as `inputs.lines[0].qty`: the path that an error about it carries.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import count, takewhile
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest
from django.utils import timezone

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.notation.typed import Mistyped, read_typed
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.values import describe_files
from commands.schemas import InputField

NEW_ROW = "__row__"
MOST_STARTING_ROWS = 20
WHOLE_NUMBER = re.compile(r"[+-]?\d{1,19}")


@dataclass
class Control:
    input: InputField
    path: str
    label: str
    value: Any = None
    value_label: str = ""
    choices_url: str = ""
    offered: Mapping[int, str] | None = None
    """For a link, the only records to choose from, in place of a search."""
    rows: list["Row"] = field(default_factory=list)
    new_row: "Row | None" = None
    files: list[dict[str, Any]] = field(default_factory=list)
    """Those that were uploaded already, which stay unless they are unticked."""
    unmatched: Any = None
    """For a link or user that was named in words and not found: `{text, message, candidates: [{value, label}]}`."""

    @property
    def is_never_negative(self) -> bool:
        return self.input.min is not None and Decimal(self.input.min) >= 0

    @property
    def depends_on_other_inputs(self) -> bool:
        return "$input" in str(self.input.where)


@dataclass
class Row:
    path: str
    controls: list[Control]


@dataclass(frozen=True)
class FormBuilder:
    access: RoomAccess
    choices_url: str
    """Offers the records for the link input that `?input=` names."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """By path, where the caller already knows what its links and users are called."""
    unmatched: Mapping[str, Any] = field(default_factory=dict)
    keeps_files: bool = False

    def controls(self, inputs: Sequence[InputField], values: Any = None, prefix: str = "") -> list[Control]:
        given = values if isinstance(values, dict) else {}
        return [self._control(each, prefix + each.name, given.get(each.name, each.default)) for each in inputs]

    def _control(self, input: InputField, path: str, value: Any) -> Control:
        unmatched = self.unmatched.get(path)
        value = None if unmatched else value
        control = Control(input, path, input.shown_label, value, unmatched=unmatched)
        if input.type == "list":
            blanks = min(input.min or 1, MOST_STARTING_ROWS) if input.required else 0
            items = value if isinstance(value, list) else [None] * blanks
            control.rows = [self._row(input, f"{path}[{position}]", item) for position, item in enumerate(items)]
            control.new_row = self._row(input, f"{path}[{NEW_ROW}]", None)
        elif input.kind.holds_link:
            query = urlencode({"input": re.sub(r"\[\w+\]", "", path)})
            control.choices_url = self.choices_url + ("&" if "?" in self.choices_url else "?") + query
            control.value_label = (self.labels.get(path) or self._record_label(input, value)) if value else ""
        elif input.kind.holds_files and self.keeps_files:
            control.files = self._own_files(value)
        elif input.kind.holds_user:
            control.choices_url = room_url("commands:people", self.access)
            control.value_label = self._person_label(value) if value else ""
        elif input.kind.has_time and value:
            control.value = _local_time(value)
        return control

    def _row(self, input: InputField, path: str, value: Any) -> Row:
        if input.of:
            control = self._control(input.of, path, value)
            control.label = input.shown_label
            return Row(path, [control])
        return Row(path, self.controls(input.fields, value, f"{path}."))

    def _own_files(self, value: Any) -> list[dict[str, Any]]:
        ids = set()
        for file in value if isinstance(value, list) else ():
            with suppress(ValueError):
                ids.add(str(UUID(str(file.get("id") if isinstance(file, dict) else file))))
        return list(describe_files(self.access.room_id, ids, self.access.user_id).values())

    def _record_label(self, input: InputField, record_id: Any) -> str:
        table_id = str(input.table_id)
        readable = table_id in readable_ids(self.access, room_snapshot(self.access))
        labels = link_labels(self.access, table_id, [record_id]) if readable and isinstance(record_id, int) else {}
        return labels.get(record_id) or f"#{record_id}"

    def _person_label(self, user_id: Any) -> str:
        person = User.objects.filter(company=self.access.company_id, id__iexact=user_id).first()
        return person.name if person else str(user_id)


def saved_command_form(access: RoomAccess, command_id: object) -> FormBuilder:
    return FormBuilder(access, room_url("commands:choices", access, command_id=command_id))


def _local_time(value: Any) -> str:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return ""
    return (timezone.localtime(moment) if moment.tzinfo else moment).strftime("%Y-%m-%dT%H:%M:%S")


def read_inputs(
    request: HttpRequest, access: RoomAccess, inputs: Sequence[InputField], prefix: str = ""
) -> dict[str, Any]:
    """What was filled in. The form showed each default, so one that was emptied is sent as empty, not left out."""
    values = ((each, _read(request, access, each, prefix + each.name)) for each in inputs)
    return {each.name: value for each, value in values if value is not None or each.default is not None}


def _read(request: HttpRequest, access: RoomAccess, input: InputField, path: str) -> Any:
    """Text that is no value of its type is passed on, for the command to refuse by name."""
    form, name = request.POST or request.GET, f"inputs.{path}"
    if input.type == "list":
        rows = takewhile(lambda row: f"inputs.{row}#" in form, (f"{path}[{position}]" for position in count()))
        items = [
            _read(request, access, input.of, row) if input.of else read_inputs(request, access, input.fields, f"{row}.")
            for row in rows
        ]
        return items if items or input.required else None
    if input.kind.has_options and input.kind.is_list:
        return form.getlist(name) or None
    if input.kind.holds_files:
        uploaded = [str(upload_file(access, file).id) for file in request.FILES.getlist(name)]
        return [{"id": file_id} for file_id in (*form.getlist(f"{name}+"), *uploaded)] or None
    text = form.get(name, "").replace("\r\n", "\n").strip()
    if text and input.kind.is_boolean:
        return text == "true"
    if text and input.kind.is_number:
        return _number(input, text)
    if input.kind.holds_link and WHOLE_NUMBER.fullmatch(text):
        return int(text)
    # Words that matched nothing stand until the person chooses, so that they are never silently left out.
    return text or form.get(f"{name}?") or None


def _number(input: InputField, text: str) -> Any:
    try:
        return input.kind.to_json(read_typed(input.kind, text, input.rules), input.rules)
    except BadValue as error:
        mistyped = Mistyped(text)
        mistyped.complaint = str(error)
        return mistyped
