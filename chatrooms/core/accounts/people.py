"""Companies, departments and users, as operators and managers keep them."""

from typing import Any
from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.accounts.departments import save_department
from chatrooms.core.accounts.ownership import changing_account
from chatrooms.core.auth.sign_in import require_passwords
from chatrooms.core.errors.common import FORBIDDEN, NAME_CONFLICT, NOT_FOUND
from chatrooms.core.models import Company, Department, Role, User


def create_company(name: str, time_zone: str = "UTC") -> Company:
    company = Company(name=name, time_zone=time_zone)
    company.full_clean()
    company.save()
    return company


def create_department(actor: User, company_id: UUID | None, name: str) -> Department:
    department = Department(company=managed_company(actor, company_id), name=name)
    save_department(department)
    return department


def create_user(
    actor: User,
    company_id: UUID | None,
    username: str,
    password: str | None,
    role: str = Role.MEMBER,
    department_id: UUID | None = None,
    display_name: str = "",
    email: str = "",
) -> User:
    """With no password, the user can sign in only through the company's provider."""
    company = managed_company(actor, company_id)
    department = find_department(company.id, department_id)
    username = User.normalize_username(username)
    user = User(company=company, username=username, role=role, department=department, display_name=display_name)
    user.email = email
    taken = NAME_CONFLICT(_("That username is taken."))
    if User.objects.filter(username__iexact=username).exists():
        raise taken
    if password is not None:
        _check_new_password(user, password)
    user.full_clean(exclude=["password"], validate_unique=False)
    user.set_password(password)
    try:
        user.save()
    except IntegrityError:
        # Hashing takes long enough for a double click to get past the check above.
        raise taken from None
    return user


def managed_user(actor: User, user_id: UUID) -> User:
    reachable = User.objects.all() if actor.is_superuser else colleagues(actor).filter(is_superuser=False)
    user = reachable.filter(id=user_id).first()
    if user is None:
        raise NOT_FOUND(_("No such user."))
    if not actor.is_superuser:
        managed_company(actor, user.company_id)
    return user


def update_user(actor: User, user_id: UUID, **changes: Any) -> User:
    """Change any of `display_name`, `email`, `role`, `department_id`, `is_active` and `password`."""
    user = managed_user(actor, user_id)
    if user == actor and (changes.get("is_active") is False or changes.get("role", actor.role) != actor.role):
        raise FORBIDDEN(_("Ask another manager to change your own role or to disable your account."))
    find_department(user.company_id, changes.get("department_id"))
    password = changes.pop("password", None)
    for field, value in changes.items():
        setattr(user, field, value)
    user.full_clean()
    if password is not None:
        set_password(user, password)
    with changing_account(user.id):
        user.save(update_fields=changes)
    return user


def set_password(user: User, password: str) -> None:
    _check_new_password(user, password)
    user.set_password(password)
    user.save(update_fields=["password"])


def _check_new_password(user: User, password: str) -> None:
    require_passwords(user)
    validate_password(password, user)


def set_own_email(user: User, email: str, wants_mail: bool) -> None:
    user.email, user.wants_mail = email, wants_mail
    user.full_clean(exclude=["password"])
    user.save(update_fields=["email", "wants_mail"])


def remember_language(user: User, language: str) -> None:
    """Mail is written when its reader's browser is not there to ask."""
    if user.language != language:
        user.language = language
        user.save(update_fields=["language"])


def colleagues(user: User) -> QuerySet[User]:
    return User.objects.filter(company=user.company_id) if user.company_id else User.objects.none()


def find_department(company_id: UUID | None, department_id: UUID | None) -> Department | None:
    if department_id is None:
        return None
    department = Department.objects.filter(company=company_id, id=department_id).first()
    if department is None:
        raise NOT_FOUND(_("No such department."))
    return department


def managed_company(actor: User, company_id: UUID | None) -> Company:
    company = Company.objects.filter(id=company_id).first() if company_id else None
    if company is None or not (actor.is_superuser or actor.company_id == company_id):
        raise NOT_FOUND(_("No such company."))
    if not (actor.is_superuser or actor.role == Role.COMPANY_MANAGER):
        raise FORBIDDEN(_("Only a company manager can do that."))
    return company
