"""Sending a public form."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import format_path
from chatrooms.tables.attachments import discard_files
from commands.automation.endpoints.addresses import Opened
from commands.automation.endpoints.forms.fields import Labels, asked_fields, offered
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.running import for_strangers, run_endpoint
from commands.automation.endpoints.schemas import RunReceipt
from commands.execution.loading import Runnable
from commands.language.input_fields import InputField
from commands.language.inputs.values import Fault, InputReader
from commands.language.problems import Location
from commands.schemas import Json

Read = Callable[[RoomAccess, Sequence[InputField]], Json]


def send_form(opened: Opened, key: str | None, read: Read) -> RunReceipt:
    """`read` gives what was filled in for these fields, and uploads its files. Those of a refused form are removed."""
    # A run that starts again uploads them again.
    uploads: list[list[str]] = []
    links: set[str] = set()

    def inputs(access: RoomAccess, runnable: Runnable, endpoint: Endpoint) -> Json:
        fields = asked_fields(runnable.compilation.inputs, endpoint)
        given = read(access, fields)
        values = list(_values(fields, given, ()))
        uploads.append([file["id"] for _place, each, value in values if each.kind.holds_files for file in value])
        chosen = [(place, value) for place, each, value in values if each.kind.holds_link]
        links.update(format_path(("inputs", *place)) for place, _value in chosen)
        _check(fields, given, chosen, offered(access, runnable, endpoint, accepted_now=False))
        return given

    try:
        receipt = run_endpoint(opened, key, inputs)
    except Refusal as refusal:
        discard_files([*chain(*uploads)])
        if "run_id" in refusal.extra and refusal.kind == INVALID_INPUTS and refusal.extra.get("path") in links:
            message = _("This is no longer available. Choose another.")
            raise INVALID_INPUTS(message, errors=[{"path": refusal.extra["path"], "message": message}]) from None
        raise for_strangers(refusal) from None
    discard_files([*chain(*(uploads if receipt.repeated else uploads[:-1]))])
    return receipt


def _check(
    fields: Sequence[InputField], given: Json, chosen: list[tuple[Location, Any]], published: Mapping[str, Labels]
) -> None:
    """A slip of the hand is answered here, and never reaches the run log."""
    reader = InputReader()
    reader.read_object(fields, given)
    strays = {
        place
        for place, value in chosen
        if type(value) is not int or value not in published[".".join(key for key in place if isinstance(key, str))]
    }
    reader.faults = [fault for fault in reader.faults if fault.location not in strays]
    reader.faults += (Fault(place, _("must be one of the choices")) for place in sorted(strays, key=str))
    if reader.faults:
        raise reader.refusal(fields)


def _values(fields: Sequence[InputField], given: Json, place: Location) -> Iterator[tuple[Location, InputField, Any]]:
    """Each value that was filled in, at any depth."""
    for each in fields:
        value, here = given.get(each.name), (*place, each.name)
        if each.type != "list":
            yield from [] if value is None else [(here, each, value)]
            continue
        for position, item in enumerate(value or ()):
            if not each.of:
                yield from _values(each.fields, item, (*here, position))
            elif item is not None:
                yield (*here, position), each.of, item
