"""Handing one mail to the SMTP server."""

import re
from contextlib import suppress
from email.utils import parseaddr
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPResponseException
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils.encoding import force_str, punycode
from django.utils.translation import gettext_noop

from chatrooms.core.mail.sending import Mail
from chatrooms.core.wording import Wording

_UNREACHABLE = Wording(gettext_noop("The mail server could not be reached: {cause}"))
_REFUSED = Wording(gettext_noop("The mail server answered: {answer}"))

LONGEST_SUBJECT = 200
_SPACES_AND_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NEEDS_SIGN_IN = 530


class NotSent(Exception):
    """`final` says that the server refused this very mail, so that trying again would not help."""

    def __init__(self, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final


def one_line(subject: str) -> str:
    return _SPACES_AND_CONTROLS.sub(" ", subject).strip()[:LONGEST_SUBJECT]


def transmit(mail: Mail, mail_id: UUID) -> None:
    """Blocks until the server has answered. A mail that is sent twice has one Message-ID, so mailboxes can tell."""
    domain = punycode(parseaddr(settings.COMPOSER_EMAIL_FROM)[1].rpartition("@")[2])
    headers = {"Message-ID": f"<{mail_id}@{domain}>", "Auto-Submitted": "auto-generated"}
    # Mail programs would decode text that looks like an encoded word. An invisible joiner keeps it as it was typed.
    subject = one_line(mail.subject).replace("=?", "=\u2060?")
    # Django ends a line at a vertical tab and the like when it looks for overlong ones, and mail servers do not.
    text = "\n".join(mail.text.splitlines())
    message = EmailMessage(subject, text, settings.COMPOSER_EMAIL_FROM, [mail.to], headers=headers)
    connection = get_connection()
    try:
        connection.open()
        connection.send_messages([message])
    except SMTPRecipientsRefused as error:
        code, answer = next(iter(error.recipients.values()))
        raise _refusal(code, answer, about_this_mail=True) from None
    except SMTPResponseException as error:
        raise _refusal(error.smtp_code, error.smtp_error, about_this_mail=isinstance(error, SMTPDataError)) from None
    except OSError as error:
        raise NotSent(_UNREACHABLE(cause=error.strerror or error)) from None
    finally:
        # A server that has taken the mail may still fail to say goodbye.
        with suppress(OSError):
            connection.close()


def _refusal(code: int, answer: bytes | str, about_this_mail: bool) -> NotSent:
    """A wrong password or sender is the operator's to mend, and mail waits for that."""
    reason = _REFUSED(answer=one_line(f"{code} {force_str(answer, errors='replace')}"))
    return NotSent(reason, final=about_this_mail and code >= 500 and code != _NEEDS_SIGN_IN)
