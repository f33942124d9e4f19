"""Publishing a command, confirming an endpoint after a pause, and revoking one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.automation import TOO_MANY
from chatrooms.core.errors.common import STALE_VERSION
from chatrooms.core.errors.endpoints import ENDPOINT_GONE, INVALID_ENDPOINT
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.transaction import schema_change
from commands.automation.endpoints import limits
from commands.automation.endpoints.addresses import give_address, path_of, publishers_access, state_of
from commands.automation.endpoints.forms.fields import checked_choices, checked_left_out, offered
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.permissions import editable, endpoints_of, find_endpoint, publishable
from commands.automation.endpoints.schemas import Choice, EndpointOut, EndpointSpec, MessageWarning
from commands.automation.endpoints.terms import terms_of
from commands.automation.endpoints.webhooks.mapping import Body, check_mapping
from commands.automation.endpoints.webhooks.signatures import set_signature
from commands.execution.loading import Runnable

_SETTINGS = ("name", "show_output", "description", "thanks", "inputs")


def list_endpoints(access: RoomAccess, command_id: UUID, origin: str) -> list[EndpointOut]:
    """`origin` is what each address starts with. Revoked ones are left out."""
    runnable = editable(access, command_id)
    endpoints = list(endpoints_of(command_id).filter(revoked_at=None).order_by("created_at"))
    by_publisher = {each.publisher_id: each for each in endpoints}
    publishers = {user_id: publishers_access(each) for user_id, each in by_publisher.items()}
    return [_shown(each, runnable, publishers[each.publisher_id], origin) for each in endpoints]


def get_endpoint(access: RoomAccess, command_id: UUID, endpoint_id: UUID, origin: str) -> EndpointOut:
    runnable, endpoint = editable(access, command_id), find_endpoint(command_id, endpoint_id)
    return _shown(endpoint, runnable, publishers_access(endpoint), origin)


def publish(access: RoomAccess, command_id: UUID, spec: EndpointSpec, origin: str) -> EndpointOut:
    with _changing(access, command_id) as access:
        if endpoints_of(command_id).filter(revoked_at=None).count() >= limits.ENDPOINTS_PER_COMMAND:
            message = _("A command can have at most {most} forms and webhooks.")
            raise TOO_MANY(message.format(most=limits.ENDPOINTS_PER_COMMAND))
        endpoint = Endpoint(chatroom_id=access.room_id, command_id=command_id, kind=spec.kind)
        give_address(endpoint)
        return _save(access, endpoint, spec, origin)


def replace_endpoint(
    access: RoomAccess, command_id: UUID, endpoint_id: UUID, spec: EndpointSpec, origin: str
) -> EndpointOut:
    """It keeps its address, and is confirmed. The caller becomes its publisher."""
    with _changing(access, command_id) as access:
        return _save(access, _unrevoked(command_id, endpoint_id), spec, origin)


def confirm(
    access: RoomAccess, command_id: UUID, endpoint_id: UUID, fingerprint: str | None, origin: str
) -> EndpointOut:
    """Agree to the command as it is now, if the endpoint still fits it. The caller becomes its publisher."""
    with _changing(access, command_id) as access:
        endpoint, runnable = _unrevoked(command_id, endpoint_id), publishable(access, command_id)
        if endpoint.kind == Endpoint.Kind.FORM:
            # Confirming publishes no record or label that was not published before.
            kept = offered(access, runnable, endpoint, accepted_now=False)
            left_out = checked_left_out(runnable.compilation.inputs, endpoint.left_out)
            wanted = {path: list(each) for path, each in kept.items()}
            endpoint.choices = checked_choices(access, runnable, wanted, left_out)
        else:
            check_mapping(runnable, endpoint.inputs, endpoint.dedupe)
        return _agree(access, runnable, endpoint, fingerprint, origin)


def revoke(access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> None:
    with _changing(access, command_id):
        endpoint = find_endpoint(command_id, endpoint_id)
        endpoint.revoked_at, endpoint.sealed_secret = endpoint.revoked_at or timezone.now(), ""
        endpoint.save()


def _unrevoked(command_id: UUID, endpoint_id: UUID) -> Endpoint:
    endpoint = find_endpoint(command_id, endpoint_id)
    if endpoint.revoked_at:
        raise ENDPOINT_GONE(_("This address has been revoked."))
    return endpoint


@contextmanager
def _changing(access: RoomAccess, command_id: UUID) -> Iterator[RoomAccess]:
    # Checked before the lock too, so that others cannot hold up the room's changes.
    editable(access, command_id)
    with schema_change(access) as change:
        access = replace(access, schema_version=change.reload().version)
        editable(access, command_id)
        yield access


def _save(access: RoomAccess, endpoint: Endpoint, spec: EndpointSpec, origin: str) -> EndpointOut:
    runnable = publishable(access, endpoint.command_id)
    if spec.kind != endpoint.kind:
        raise INVALID_ENDPOINT(_("A form cannot become a webhook, nor a webhook a form."), path="kind")
    if spec.kind == Endpoint.Kind.FORM:
        endpoint.left_out = checked_left_out(runnable.compilation.inputs, spec.left_out)
        endpoint.choices = checked_choices(access, runnable, spec.choices, endpoint.left_out)
    else:
        check_mapping(runnable, spec.inputs, spec.dedupe)
        if spec.sample is not None:
            sample = Body(access, runnable.snapshot, spec.sample, INVALID_ENDPOINT)
            sample.inputs(runnable.compilation.inputs, spec.inputs)
            if spec.dedupe:
                sample.key(spec.dedupe)
    for name in _SETTINGS:
        setattr(endpoint, name, getattr(spec, name))
    endpoint.name, endpoint.dedupe = spec.name or runnable.command.name, spec.dedupe or ""
    endpoint.sample = "" if spec.sample is None else json.dumps_unbounded(spec.sample)
    if len(endpoint.sample.encode()) > limits.BODY_BYTES:
        raise INVALID_ENDPOINT(_("A body can have at most 1 MB."), path="sample")
    made_secret = set_signature(endpoint, spec.signature)
    return _agree(access, runnable, endpoint, spec.fingerprint, origin).model_copy(update={"secret": made_secret})


def _agree(access: RoomAccess, runnable: Runnable, endpoint: Endpoint, seen: str | None, origin: str) -> EndpointOut:
    fingerprint = terms_of(runnable).fingerprint
    if seen not in (None, fingerprint):
        raise STALE_VERSION(_("The command has changed again since you looked. Reload, and look at it once more."))
    endpoint.agreed, endpoint.publisher_id = fingerprint, access.user_id
    endpoint.save()
    return _shown(endpoint, runnable, access, origin)


def _shown(endpoint: Endpoint, runnable: Runnable, publisher: RoomAccess | None, origin: str) -> EndpointOut:
    terms = terms_of(runnable)
    plain = ("id", "kind", "command_id", "publisher_id", "signature", "left_out", "created_at", *_SETTINGS)
    return EndpointOut(
        **{name: getattr(endpoint, name) for name in plain},
        url=origin + path_of(endpoint),
        publisher_name=endpoint.publisher.name,
        state=state_of(endpoint, publisher),
        fingerprint=terms.fingerprint,
        warnings=[MessageWarning(message=text) for text in terms.revealing],
        sends_mail=terms.sends_mail,
        choices={
            path: [Choice(id=record_id, label=label) for record_id, label in records]
            for path, records in endpoint.choices.items()
        },
        dedupe=endpoint.dedupe or None,
        sample=json.loads_trusted(endpoint.sample) if endpoint.sample else None,
    )
