"""Which provider a company has, and whom it can sign in."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.models import User
from chatrooms.identity.models import Provider


def enabled_providers() -> QuerySet[Provider]:
    return Provider.objects.filter(enabled=True).select_related("company")


def provider_of(company_id: UUID | None) -> Provider | None:
    return enabled_providers().filter(company=company_id).first()


def provider_named(short_name: str) -> Provider:
    provider = enabled_providers().filter(short_name=short_name.lower()).first()
    if provider is None:
        raise NOT_FOUND(_("No company signs in under that name. Ask your manager for it."), path="short_name")
    return provider


def passwords_are_off(company_id: UUID) -> bool:
    return Provider.objects.filter(company=company_id, is_only_way_in=True).exists()


def people_of(provider: Provider) -> QuerySet[User]:
    """Never an operator: whoever runs one company's provider must not gain the whole installation."""
    return User.objects.filter(company=provider.company_id, is_superuser=False)
