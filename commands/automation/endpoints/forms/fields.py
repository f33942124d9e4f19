"""What a public form asks for, and the records that it offers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from chatrooms.core.errors.endpoints import INVALID_ENDPOINT
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import did_you_mean
from chatrooms.tables.reads.labels import label_sql, shortened
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import restarts
from commands.automation.endpoints import limits
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.schemas import EndpointOut
from commands.execution.inputs import accepted_records
from commands.execution.loading import Runnable, load_command
from commands.language.input_fields import InputField

Labels = dict[int, str]


def all_inputs(fields: Sequence[InputField], prefix: str = "") -> Iterator[tuple[str, InputField, InputField]]:
    """Each input, and each field of a list: its path, such as `lines.product`, itself, and one of its values."""
    for each in fields:
        yield prefix + each.name, each, each.of or each
        yield from all_inputs(each.fields, f"{prefix}{each.name}.")


def _is_left_out(path: str, left_out: Sequence[str]) -> bool:
    """A list takes its fields with it."""
    return any(f"{path}.".startswith(f"{each}.") for each in left_out)


def asked_fields(fields: Sequence[InputField], endpoint: Endpoint, prefix: str = "") -> list[InputField]:
    """Without those left out, people, who are never listed for strangers, and links of which no record is published."""
    asked = []
    for each in fields:
        kind, path = (each.of or each).kind, prefix + each.name
        if path in endpoint.left_out or kind.holds_user or (kind.holds_link and not endpoint.choices.get(path)):
            continue
        within = asked_fields(each.fields, endpoint, f"{path}.")
        # An optional list goes with the last of its fields.
        if within or not each.fields or each.must_be_given:
            asked.append(replace(each, fields=tuple(within)))
    return asked


def checked_left_out(fields: Sequence[InputField], wanted: Sequence[str]) -> list[str]:
    optional = [path for path, each, _value in all_inputs(fields) if not each.must_be_given]
    for path in set(wanted).difference(optional):
        message = _("The command has no optional input '{name}', so the form cannot leave it out.").format(name=path)
        raise INVALID_ENDPOINT(message, path="left_out", hint=did_you_mean(path, optional))
    return sorted(set(wanted))


def require_askable(fields: Sequence[InputField], left_out: Sequence[str]) -> None:
    for path, each, value in all_inputs(fields):
        if value.kind.holds_user and each.must_be_given and not _is_left_out(path, left_out):
            message = _("“{name}” asks for a person, and a public form never lists your people. Make it optional.")
            raise INVALID_ENDPOINT(message.format(name=each.label or path), path="kind")


def checked_choices(
    access: RoomAccess, runnable: Runnable, wanted: Mapping[str, Sequence[int]], left_out: Sequence[str]
) -> dict[str, list[tuple[int, str]]]:
    """Each record with the label that its publisher sees now."""
    require_askable(runnable.compilation.inputs, left_out)
    links = {
        path: (each, value) for path, each, value in all_inputs(runnable.compilation.inputs) if value.kind.holds_link
    }
    for path in wanted.keys() - links.keys():
        message = _("The command has no link input '{name}'.").format(name=path)
        raise INVALID_ENDPOINT(message, path=f"choices.{path}", hint=did_you_mean(path, links))
    published = {}
    for path, (each, link) in links.items():
        ids, place = list(dict.fromkeys(wanted.get(path, ()))), f"choices.{path}"
        if not ids and (each.must_be_given or path not in wanted) and not _is_left_out(path, left_out):
            message = _("Choose the records that the form offers for “{name}”.").format(name=each.label or path)
            raise INVALID_ENDPOINT(message, path=place)
        labels = _labels(access, runnable, replace(link, where=None), ids)
        if missing := [record_id for record_id in ids if record_id not in labels]:
            raise INVALID_ENDPOINT(_("There is no record {id} to offer.").format(id=missing[0]), path=place)
        published[path] = [(record_id, labels[record_id]) for record_id in ids]
    return published


def offered(access: RoomAccess, runnable: Runnable, endpoint: Endpoint, *, accepted_now: bool) -> dict[str, Labels]:
    """The published records that are still there. One whose label has changed is left out, since nobody agreed to it.

    With `accepted_now`, so are those that fail the input's `where`.
    """
    found = {}
    for path, _each, link in all_inputs(runnable.compilation.inputs):
        if link.kind.holds_link and path in endpoint.choices:
            published = dict(endpoint.choices[path])
            labels = _labels(access, runnable, link if accepted_now else replace(link, where=None), list(published))
            found[path] = {each: label for each, label in published.items() if labels.get(each) == label}
    return found


def withdrawn_count(access: RoomAccess, runnable: Runnable, endpoint: EndpointOut) -> int:
    """How many published records a live form leaves out because they were renamed."""
    if endpoint.state != "live":
        return 0
    count = 0
    for path, _each, link in all_inputs(runnable.compilation.inputs):
        published = {each.id: each.label for each in endpoint.choices.get(path, ())}
        labels = _labels(access, runnable, replace(link, where=None), list(published))
        count += sum(label != published[each] for each, label in labels.items())
    return count


@restarts
def candidates(access: RoomAccess, command_id: object, also: Mapping[str, Sequence[int]]) -> dict[str, Labels]:
    """For each link input, the newest records that it accepts and those of `also`, oldest first."""
    runnable, found = load_command(access, str(command_id)), {}
    for path, _each, link in all_inputs(runnable.compilation.inputs):
        if link.kind.holds_link:
            labels = _labels(access, runnable, replace(link, where=None), also.get(path, ()))
            found[path] = dict(sorted((_labels(access, runnable, link, None) | labels).items()))
    return found


def _labels(access: RoomAccess, runnable: Runnable, link: InputField, ids: Sequence[int] | None) -> Labels:
    if ids is not None and not ids:
        return {}
    # A `where` that reads other inputs is left to the run.
    link = replace(link, where=None) if "$input" in str(link.where) else link
    reader = Reader(access, runnable.snapshot).careful
    label = shortened(label_sql(reader, reader.visible(reader.snapshot.table(link.table_id or "")), "t"))
    among = "true" if ids is None else f"t.id IN ({', '.join(f'{each:d}' for each in ids)})"
    fields = runnable.compilation.inputs
    return dict(
        accepted_records(reader, fields, link, {}, f"t.id, {label}", among, "t.id DESC", limits.CHOICES_PER_INPUT)
    )
