"""The public form. It reads no session and sets no cookie, so it needs no CSRF token: its address is its credential."""

import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import METHOD_NOT_ALLOWED, NOT_FOUND, TOO_LARGE
from chatrooms.core.errors.endpoints import ENDPOINT_GONE, ENDPOINT_PAUSED, ENDPOINT_STOPPED
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.errors.writes import RUN_REJECTED
from chatrooms.core.fairness import request_rate
from chatrooms.core.json import check_text
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.refusals import by_field
from chatrooms.core.wording import for_reader
from commands.automation.endpoints import limits
from commands.automation.endpoints.addresses import Opened, open_address
from commands.automation.endpoints.forms.fields import Labels, all_inputs, asked_fields, offered
from commands.automation.endpoints.forms.sending import send_form
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.running import earlier_receipt
from commands.automation.endpoints.schemas import RunReceipt
from commands.execution.naming import Values, named
from commands.language.input_fields import InputField
from commands.pages.inputs import Control, FormBuilder, read_inputs
from commands.schemas import Json


@dataclass(frozen=True)
class _PublicBuilder(FormBuilder):
    """A link is a plain list of its published records, and no record is looked up."""

    published: Mapping[str, Labels] = field(default_factory=dict)

    def _control(self, input: InputField, path: str, value: Any) -> Control:
        control = super()._control(input, path, None if input.kind.holds_link else value)
        if input.kind.holds_link:
            control.value, control.offered = value, self.published[re.sub(r"\[\w+\]", "", path)]
        return control


@csrf_exempt
def public_form(request: HttpRequest, chatroom_id: UUID, form_token: str) -> HttpResponseBase:
    chosen = request.GET.get("lang")
    with translation.override(chosen if chosen in dict(settings.LANGUAGES) else translation.get_language()):
        try:
            response = _answer(request, open_address(chatroom_id, Endpoint.Kind.FORM, form_token))
        except Exception as error:
            if (refusal := as_refusal(error)) is None:
                raise
            response = _refused(request, refusal)
        response["Content-Language"] = translation.get_language() or settings.LANGUAGE_CODE
    response["X-Robots-Tag"] = "noindex"
    patch_cache_control(response, no_store=True)
    return response


vars(public_form)["writes_room"] = True


def _answer(request: HttpRequest, opened: Opened) -> HttpResponse:
    if request.method not in ("GET", "HEAD", "POST"):
        raise METHOD_NOT_ALLOWED(_("This address cannot be opened that way."))
    request_rate.count(opened.endpoint.id)
    access, runnable = opened.ready()
    with timezone.override(access.time_zone):
        if request.method != "POST":
            return _page("form", _form(opened))
        _admit(request, opened.endpoint, runnable.compilation.inputs)
        key = request.POST.get("key") or None
        try:
            if "check" in request.POST:
                receipt = earlier_receipt(opened.endpoint, key or "")
                return _sent(request, opened, receipt, is_asked_again=False) if receipt else HttpResponse(status=204)
            return _sent(request, opened, send_form(opened, key, partial(_read, request)))
        except Refusal as refusal:
            if refusal.kind == RUN_REJECTED:
                return _sent(request, opened, None)
            if _is_scripted(request):
                raise
            # A browser never keeps a chosen file, so none is read again.
            request.FILES.clear()
            context = _form(opened, _read(request, access, runnable.compilation.inputs), key)
            return _page("form", context | {"problem": _in_words(refusal)}, refusal)


def _admit(request: HttpRequest, endpoint: Endpoint, fields: Sequence[InputField]) -> None:
    """The limits are checked before the body is parsed."""
    request_rate.count((endpoint.id, request.META.get("REMOTE_ADDR")), limits.SENDINGS_PER_MINUTE_FROM_ONE_ADDRESS)
    request_rate.count((endpoint.id, "sendings"), limits.SENDINGS_PER_MINUTE)
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    if _takes_files(fields) and size > limits.FORM_WITH_FILES_BYTES:
        raise TOO_LARGE(_too_many_megabytes())
    text_size = size - sum(file.size or 0 for file in _files(request)) if _takes_files(fields) else size
    if text_size > limits.FORM_BYTES:
        raise TOO_LARGE(_("This is too long to send. Shorten it, and try again."))
    for name, values in request.POST.lists():
        check_text("".join([name, *values]))


def _files(request: HttpRequest) -> list[Any]:
    return [file for _name, files in request.FILES.lists() for file in files]


def _takes_files(fields: Sequence[InputField]) -> bool:
    return any(value.kind.holds_files for _path, _each, value in all_inputs(fields))


def _too_many_megabytes() -> str:
    return _("Files can have {size} MB in all.").format(size=limits.FORM_WITH_FILES_BYTES // 2**20)


def _read(request: HttpRequest, access: RoomAccess, fields: Sequence[InputField]) -> Json:
    # A name that ends in + keeps an earlier upload, which here would be one of the publisher's own files.
    typed = request.POST.copy()
    for name in [name for name in typed if name.endswith("+")]:
        del typed[name]
    request.POST = typed  # type: ignore[assignment]
    for file in _files(request):
        file.seek(0)
    return read_inputs(request, access, fields)


def _form(opened: Opened, given: Json | None = None, key: str | None = None) -> dict[str, Any]:
    endpoint, (access, runnable) = opened.endpoint, opened.ready()
    fields = asked_fields(runnable.compilation.inputs, endpoint)
    builder = _PublicBuilder(access, "", published=offered(access, runnable, endpoint, accepted_now=True))
    has_time = any(value.kind.has_time for _path, _each, value in all_inputs(fields))
    return {
        "endpoint": endpoint,
        "controls": builder.controls(fields, given),
        "key": key or secrets.token_hex(16),
        "time_zone": access.time_zone if has_time else "",
        "file_limit": _too_many_megabytes() if _takes_files(fields) else "",
        "most_bytes": limits.FORM_WITH_FILES_BYTES,
    }


def _sent(
    request: HttpRequest, opened: Opened, receipt: RunReceipt | None, is_asked_again: bool = True
) -> HttpResponse:
    """Without a receipt, the run was rejected."""
    access, runnable = opened.ready()
    output = None
    if receipt and receipt.output:
        with suppress(Refusal):
            output = named(access, Values(receipt.output, runnable.compilation.output))
    is_repeat = bool(receipt and receipt.repeated and is_asked_again)
    context = {"endpoint": opened.endpoint, "receipt": receipt, "output": output, "is_repeat": is_repeat}
    return _page("outcome" if _is_scripted(request) else "sent", context)


def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    message = _in_words(refusal)
    if _is_scripted(request):
        facts = {"message": message, "fields": by_field(refusal.extra.get("errors", []))}
        return JsonResponse(facts, status=refusal.status, headers={"X-Refusal": refusal.code, **refusal.headers})
    return _page("closed", {"message": message}, refusal)


def _in_words(refusal: Refusal) -> str:
    if refusal.kind in (ENDPOINT_PAUSED, ENDPOINT_STOPPED):
        return _("This form is not taking answers at the moment. Try again later.")
    if refusal.kind == ENDPOINT_GONE:
        return _("This form is closed.")
    if refusal.kind == NOT_FOUND:
        return _("There is no form at this address. Check that you have the whole link.")
    return for_reader(refusal.message)


def _is_scripted(request: HttpRequest) -> bool:
    return request.headers.get("X-Requested-With") == "fetch"


def _page(name: str, context: dict[str, Any], refusal: Refusal | None = None) -> HttpResponse:
    """Rendered without the request, so that no template can reach a session."""
    response = HttpResponse(render_to_string(f"endpoints/public/{name}.html", context))
    if refusal:
        response.status_code = refusal.status
        for header, value in {"X-Refusal": refusal.code, **refusal.headers}.items():
            response[header] = value
    return response
