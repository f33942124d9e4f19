"""Which account a provider's subject stands for."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.auth.sign_in import sign_out_everywhere
from chatrooms.core.errors.common import FORBIDDEN, NAME_CONFLICT
from chatrooms.core.models import User
from chatrooms.identity.models import Identity, Provider
from chatrooms.identity.sso.client import Claims
from chatrooms.identity.sso.providers import people_of


def connected_people(provider: Provider) -> QuerySet[User]:
    return people_of(provider).filter(identity__provider=provider, identity__issuer=provider.issuer)


def account_for(provider: Provider, claims: Claims) -> User:
    user = connected_people(provider).filter(identity__subject=claims.subject).first()
    if user is None and (user := _by_verified_email(provider, claims)):
        connect(provider, claims, user)
    if user is None:
        raise FORBIDDEN(
            _("No account here is connected to the one that you signed in with. Ask your company’s manager for a link.")
        )
    if not user.is_active:
        raise FORBIDDEN(_("Your account is disabled. Ask your company’s manager."))
    return user


def _by_verified_email(provider: Provider, claims: Claims) -> User | None:
    """Never an account that is connected already, since a company can give a leaver's address to someone new."""
    if not (provider.matches_email and claims.is_email_verified and claims.email):
        return None
    holders = people_of(provider).filter(email__iexact=claims.email, is_active=True)
    # PostgreSQL's case folding equates more letters than a mail server does, such as a dotless i with an i.
    found = [user for user in holders if user.email.lower() == claims.email.lower()]
    return found[0] if len(found) == 1 and not connected_people(provider).filter(id=found[0].id).exists() else None


@transaction.atomic
def connect(provider: Provider, claims: Claims, user: User) -> None:
    """From now on this subject, and no other, signs in as the user."""
    account = people_of(provider).filter(id=user.id)
    if not account.exists():
        raise FORBIDDEN(_("This account cannot use that company’s sign-in."))
    if Identity.objects.filter(user=user).exclude(issuer=provider.issuer, subject=claims.subject).exists():
        sign_out_everywhere(account)
        user.refresh_from_db()
    try:
        Identity.objects.update_or_create(
            user=user, defaults={"provider": provider, "issuer": provider.issuer, "subject": claims.subject}
        )
    except IntegrityError:
        raise NAME_CONFLICT(_("The account that you signed in with is connected to another account here.")) from None
