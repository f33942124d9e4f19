"""The step of Setup that says whether email is on, and sends a test."""

from uuid import uuid4

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.mail import smtp
from chatrooms.core.mail.sending import Mail, link_to, mail_is_on, missing_settings
from chatrooms.core.pages.forms import TestMailForm
from chatrooms.core.pages.setup import Step, require_operator
from chatrooms.core.web.pages import cleaned, go_to, page
from chatrooms.core.wording import for_reader


def _outcome() -> str:
    if not mail_is_on():
        return ""
    sent = _("Mail is sent from %(sender)s.") % {"sender": settings.COMPOSER_EMAIL_FROM}
    return sent if link_to("/") else f"{sent} {_('It has no links back here until COMPOSER_PUBLIC_URL is set.')}"


STEP = Step(
    title=gettext_lazy("Turn on email"),
    advice=gettext_lazy(
        "Email is off, so nobody is mailed notifications, invitations or password resets, and triggers and commands "
        "send no mail. Everything else works."
    ),
    order=30,
    url_name="pages:test-mail",
    action=gettext_lazy("Show how"),
    later_action=gettext_lazy("Send a test"),
    outcome=_outcome,
    optional=True,
)


@page("GET", "POST")
def test_mail(request: HttpRequest) -> HttpResponse:
    """The test skips the outbox, so that the operator sees the server's answer at once."""
    operator = require_operator(request)
    if not mail_is_on():
        return render(request, "core/mail_off.html", {"missing": missing_settings()})
    if request.method == "GET":
        return render(request, "core/test_mail.html", {"form": TestMailForm(initial={"email": operator.email})})
    address = cleaned(TestMailForm(request.POST))["email"]
    try:
        smtp.transmit(Mail(address, _("A test from Command Composer"), _("Email works.")), uuid4())
    except smtp.NotSent as error:
        raise INVALID_REQUEST(for_reader(error.args[0])) from None
    message = _("The mail server took a test mail for %(address)s.") % {"address": address}
    return go_to(request, reverse("pages:setup"), message)
