"""What invitation links and reset links have in common."""

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.errors.identity import OTHER_PERSONS_LINK
from chatrooms.core.mail.sending import link_to
from chatrooms.core.models import User


def full_address(request: HttpRequest, path: str) -> str:
    return link_to(path) or request.build_absolute_uri(path)


def token_link(request: HttpRequest, url_name: str, token: str) -> str:
    """The token goes in the query, which the logs leave out."""
    return full_address(request, reverse(url_name, query={"token": token}))


def token_in(request: HttpRequest) -> str:
    """Copying by hand can add spaces, line breaks, capitals or a sentence's last mark, and a token has none."""
    return "".join(request.GET.get("token", "").split()).rstrip(".,;)>。").lower()


def visitor_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def require_recipient(visitor: User | None, recipient: User | None) -> None:
    """Refuse someone who is signed in as anyone but the person whom the link is for."""
    if visitor and visitor != recipient:
        message = _("You are signed in as {name}, and this link is for someone else. To use it, sign out first.")
        raise OTHER_PERSONS_LINK(message.format(name=visitor.name))
