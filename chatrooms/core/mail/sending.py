"""What the rest of the product calls to send mail."""

from dataclasses import dataclass

from django.conf import settings

from chatrooms.core.hooks import Hook


@dataclass(frozen=True)
class Mail:
    """Plain text for one address, already in its reader's language."""

    to: str
    subject: str
    text: str


def missing_settings() -> list[str]:
    return [name for name in ("EMAIL_URL", "COMPOSER_EMAIL_FROM") if not getattr(settings, name)]


def mail_is_on() -> bool:
    return not missing_settings()


def link_to(path: str) -> str:
    """A page's whole address, or nothing when the installation has not been told its own."""
    return settings.COMPOSER_PUBLIC_URL and settings.COMPOSER_PUBLIC_URL + path


send_mail = Hook[[Mail], bool]()
"""Queue a mail in the caller's transaction. False, and nothing is queued, if mail is off or the address is not one."""
