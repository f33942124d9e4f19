"""Commands as buttons on records: which commands take a table's records, and running one on those that were chosen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from chatrooms.core.wording import for_reader
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.writes.schemas import Status
from commands.authoring.catalog import get_command
from commands.execution.inputs import input_fields
from commands.execution.loading import Runnable, load_commands
from commands.execution.naming import all_named, run_output
from commands.language.input_fields import InputField
from commands.pages.inputs import read_inputs, saved_command_form
from commands.pages.running import form_context, form_key, run_once
from commands.schemas import Json

MOST_RECORDS = 200
SECONDS = 20
"""No further run starts after this long, so that the answer arrives before a proxy gives up on it."""


@dataclass(frozen=True)
class Taker:
    """The input through which a command takes a table's records."""

    input: InputField
    link: InputField

    @property
    def takes_many(self) -> bool:
        return self.input is not self.link

    def given(self, record_ids: Sequence[int]) -> Json:
        if not self.takes_many:
            return {self.input.name: record_ids[0]}
        return {self.input.name: [each if self.input.of else {self.link.name: each} for each in record_ids]}

    def paths(self, count: int) -> list[str]:
        within = "" if self.input.of else f".{self.link.name}"
        return [f"{self.input.name}[{place}]{within}" if self.takes_many else self.input.name for place in range(count)]


@dataclass(frozen=True)
class Outcome:
    record_id: int
    label: str
    status: Status | Literal["refused", "not_run"]
    run_id: UUID | None = None
    message: str = ""
    output: Any = None
    is_earlier: bool = False


def taker_of(fields: Sequence[InputField], table_id: UUID) -> Taker | None:
    """The first input that links to the table, or else the first list of such links."""
    takers = [Taker(each, each) for each in fields] + [Taker(each, link) for each in fields for link in each.children]
    return next((each for each in takers if each.link.table_id == str(table_id)), None)


@room_page()
def buttons(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    """With `record`, for that record's page. Without, for the grid's selected rows."""
    Reader(access).table(table_id)
    commands = [each.command for each in load_commands(access) if _takes(each, table_id)]
    context = {"commands": commands, "table_id": table_id, "record_ids": _chosen(request), "most": MOST_RECORDS}
    return render(request, "commands/record_buttons.html", context)


@room_page("GET", "POST", writes_room=True)
def run_on(request: HttpRequest, access: RoomAccess, table_id: UUID, command_id: UUID) -> HttpResponse:
    command, fields = get_command(access, command_id), input_fields(access, command_id)
    record_ids = _chosen(request)
    found = link_labels(access, table_id, record_ids)
    if not (taker := taker_of(fields, table_id)):
        raise NOT_FOUND(_("The command has no such link input."))
    labels = {record_id: found.get(record_id, f"#{record_id}") for record_id in record_ids}
    others = [each for each in fields if each is not taker.input]
    context = {"command": command, "labels": labels}
    if request.method == "POST":
        if not labels:
            raise INVALID_REQUEST(_("Select the records to run it on."))
        outcomes = list(_run_each(request, access, command_id, taker, others, labels))
        outputs = all_named(access, [run_output(access, each.output, command_id) for each in outcomes])
        outcomes = [replace(each, output=output) for each, output in zip(outcomes, outputs, strict=True)]
        return render(request, "commands/record_outcomes.html", context | _summary(outcomes))
    if len(labels) > 1 and not taker.takes_many:
        form = {"controls": saved_command_form(access, command_id).controls(others), "key": form_key(request)}
        return render(request, "commands/run_on_records.html", context | form)
    named = dict(zip(taker.paths(len(labels)), labels.values(), strict=True))
    given = taker.given(record_ids) if labels else None
    return render(request, "commands/run_dialog.html", form_context(access, command, given, named))


def _takes(runnable: Runnable, table_id: UUID) -> bool:
    try:
        return taker_of(runnable.compilation.inputs, table_id) is not None
    except Refusal:
        return False


def _chosen(request: HttpRequest) -> list[int]:
    texts = list(dict.fromkeys(",".join((request.POST or request.GET).getlist("record")).split(",")))
    if len(texts) > MOST_RECORDS:
        raise INVALID_REQUEST(_("A command runs on up to {count} records at once.").format(count=MOST_RECORDS))
    if not all(text.isascii() and text.isdigit() and len(text) < 19 for text in texts if text):
        raise INVALID_REQUEST(_("Select the records to run it on."))
    return list(dict.fromkeys(int(text) for text in texts if text))


def _run_each(
    request: HttpRequest,
    access: RoomAccess,
    command_id: UUID,
    taker: Taker,
    others: Sequence[InputField],
    labels: dict[int, str],
) -> Iterator[Outcome]:
    """Each record has a run of its own, under a key of its own, so sending the form again repeats none."""
    inputs, key = read_inputs(request, access, others), form_key(request)
    deadline, has_run = monotonic() + SECONDS, False
    for record_id, label in labels.items():
        given = inputs | taker.given([record_id])
        if monotonic() > deadline:
            yield Outcome(record_id, label, "not_run")
            continue
        try:
            result, is_earlier = run_once(access, command_id, f"{key}:{record_id}", given.copy)
        except Refusal as refusal:
            if refusal.kind == INVALID_INPUTS and not has_run and _is_form_at_fault(refusal, taker):
                raise
            yield Outcome(record_id, label, "refused", message=for_reader(refusal.message))
        else:
            has_run = True
            yield Outcome(record_id, label, result.status, result.run_id, "", result.output, is_earlier)


def _is_form_at_fault(refusal: Refusal, taker: Taker) -> bool:
    """Whether an input other than the record is wrong, which the person can mend where they typed it."""
    return any(each["path"] != f"inputs.{taker.input.name}" for each in refusal.extra.get("errors", ()))


def _summary(outcomes: list[Outcome]) -> dict[str, Any]:
    left = [each for each in outcomes if each.status in ("refused", "not_run")]
    return {
        "outcomes": left + [each for each in outcomes if each not in left],
        "counts": Counter(each.status for each in outcomes),
        "left": ",".join(str(each.record_id) for each in left),
        "has_earlier": any(each.is_earlier for each in outcomes),
    }
