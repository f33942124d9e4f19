"""A form writes once, even if its answer is lost and the person sends it again, corrected or not.

The page sends the same `Idempotency-Key` with a form until it has heard that the form went through.
"""

from collections.abc import Callable
from hashlib import sha256
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import ErrorKind, Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.core.models import KeptAnswer
from chatrooms.core.web.idempotency.keys import digest_of, key_of
from chatrooms.core.web.pages.responses import go_to, toast

ALREADY_SENT = ErrorKind("already_sent", 409)

_OUTCOME_HEADERS = ("HX-Redirect", "HX-Trigger", "X-Run-Id")


def once_for_form(request: HttpRequest, user_id: UUID, answer: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """The key is claimed before the view runs. After a crash the claim stays, since the view may have written."""
    if request.method != "POST" or (key := key_of(request)) is None:
        return answer()
    slot, digest = sha256(f"form {user_id} {key}".encode()).hexdigest(), digest_of(request, Caller(user_id))
    kept, is_first = KeptAnswer.objects.get_or_create(slot=slot, defaults={"request_digest": digest})
    if not is_first:
        return _repeated(request, kept, digest)
    try:
        response = answer()
    except Refusal:
        kept.delete()
        raise
    # A response with none of these headers is a preview or a question, so nothing was written.
    if outcome := {name: response[name] for name in _OUTCOME_HEADERS if response.has_header(name)}:
        kept.sealed_answer = seal(json.dumps(outcome if response.status_code == 204 else None).decode())
        kept.save(update_fields=["sealed_answer"])
    else:
        kept.delete()
    return response


def _repeated(request: HttpRequest, kept: KeptAnswer, digest: str) -> HttpResponse:
    if not kept.sealed_answer:
        raise BUSY(_("What you sent earlier has no answer yet, and may have gone through. Reload the page to see."))
    outcome = json.loads(unseal(kept.sealed_answer))
    if outcome is None or kept.request_digest != digest:
        raise ALREADY_SENT(
            _("What you sent earlier went through, so this was not saved. Check it before you send this form again.")
        )
    message = _("What you sent earlier went through. It was not sent twice.")
    if "HX-Redirect" in outcome:
        return go_to(request, outcome["HX-Redirect"], message)
    return toast(HttpResponse(status=204, headers=outcome), message)
