"""The shop that `up --demo` adds, built through the same services as any user's room."""

from django.db import transaction
from django.utils.crypto import salted_hmac

from chatrooms.core.accounts.people import create_company
from chatrooms.core.models import Role, User
from config.demo.shop import open_shop

MANAGER = "demo"
COLLEAGUES = ("sales", "warehouse")


@transaction.atomic
def prepare_demo() -> dict[str, str | None]:
    """Make the shop once. Gives each of its users' passwords, or None for one that has been changed."""
    manager = User.objects.filter(username=MANAGER).first()
    if manager is None:
        return _create()
    # A shop from an earlier release has no colleagues, and is left as it is.
    names = [name for role in COLLEAGUES for name in _usernames(role)]
    colleagues = User.objects.filter(company=manager.company_id, username__in=names, is_active=True)
    passwords = {user: _password(user.username) for user in (manager, *colleagues.order_by("username"))}
    return {user.username: password if user.check_password(password) else None for user, password in passwords.items()}


def _create() -> dict[str, str | None]:
    company = create_company("Demo company")

    def add(username: str, role: str = Role.MEMBER) -> User:
        return User.objects.create_user(username, password=_password(username), company=company, role=role)

    people = [add(MANAGER, Role.COMPANY_MANAGER), *(add(_free_username(role)) for role in COLLEAGUES)]
    open_shop(*people)
    return {user.username: _password(user.username) for user in people}


def _usernames(role: str) -> tuple[str, str]:
    return role, f"{MANAGER}-{role}"


def _free_username(role: str) -> str:
    """Usernames are shared by all companies, and a real one may have taken the plain name."""
    plain, prefixed = _usernames(role)
    return prefixed if User.objects.filter(username__iexact=plain).exists() else plain


def _password(username: str) -> str:
    """From the secret key, so that each installation has its own and every start can print it."""
    return salted_hmac("demo password", "" if username == MANAGER else username, algorithm="sha256").hexdigest()[:12]
