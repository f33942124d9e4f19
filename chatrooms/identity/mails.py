"""The mails that carry links."""

from django.http import HttpRequest
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from chatrooms.core.auth.sign_in import has_password
from chatrooms.core.mail.sending import Mail, send_mail
from chatrooms.core.models import User
from chatrooms.identity import resets
from chatrooms.identity.links import full_address, token_link
from chatrooms.identity.models import Invitation


def deliver_invitation(request: HttpRequest, invitation: Invitation, token: str) -> tuple[str, bool]:
    """The link, and whether it was mailed. Someone new is written to in their inviter's language."""
    link = token_link(request, "identity:join", token)
    names = {"name": invitation.inviter.name, "company": invitation.company.name}
    reader = invitation.user if invitation.user and invitation.user.language else invitation.inviter
    with translation.override(reader.language or translation.get_language()):
        if invitation.user:
            subject = _("Connect your Command Composer account")
            lead = _("{name} asks you to connect your Command Composer account to your account at {company}:")
        else:
            subject = _("{name} invites you to {company} on Command Composer").format(**names)
            lead = _("{name} invites you to {company} on Command Composer. Make your account here:")
        ending = _("The link is for you alone. It works once, for seven days.")
    return link, send_mail(Mail(invitation.email, subject, "\n\n".join([lead.format(**names), link, ending])))


def send_reset(request: HttpRequest, user: User) -> None:
    """Someone with no password gets no link, since a password would outlast their account at the provider."""
    with translation.override(user.language or translation.get_language()):
        if has_password(user):
            lead = _("Someone asked to reset the password of {username}. Choose a new one within an hour:")
            link = token_link(request, "identity:reset-password", resets.token_for(user))
        else:
            lead = _("Someone asked to reset the password of {username}, who signs in with a company account:")
            link = full_address(request, reverse("pages:sign-in"))
        parts = [lead.format(username=user.username), link, _("If it was not you, do nothing.")]
        send_mail(Mail(user.email, _("Your Command Composer password"), "\n\n".join(parts)))
