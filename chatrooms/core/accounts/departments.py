"""Naming and deleting departments.

A formula knows a department only by its name, so `$user.department != 'Sales'` would let the people of Sales in as
soon as Sales was renamed or deleted. Both changes are therefore checked against the formulas that read a department.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.accounts.ownership import changing_account
from chatrooms.core.errors.common import FORBIDDEN, NAME_CONFLICT, NOT_FOUND
from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.models import Chatroom, Company, Department, Role, User
from chatrooms.core.storage.database import locked
from chatrooms.core.wording import Wording

_NAMES_IN_A_MESSAGE = 10
_RENAMED = Wording(gettext_noop("The department {old} is now {new}. Your “{owner}” still uses the old name."))


@dataclass(frozen=True)
class Formula:
    """A saved formula that reads someone's department."""

    room: Chatroom
    owner: str
    """The name of the table, column, command, trigger, view, dashboard or workflow that has it."""
    quoted: frozenset[str]
    """The texts that are written in it."""
    is_deleted: bool = False
    is_personal: bool = False
    """A personal view or dashboard stops no change, since only its author could mend it."""
    author_id: UUID | None = None
    decides_access: bool = True
    """If not, it stops no deletion: nobody can see more for it."""

    def needs_mending(self, old_name: str, name: str) -> bool:
        return old_name in self.quoted and name not in self.quoted and not (self.is_deleted or self.room.deleted_at)


_finders: list[Callable[[UUID], Iterable[Formula]]] = []


def register_formulas(find: Callable[[UUID], Iterable[Formula]]) -> None:
    """`find` is given a company's id. Higher apps register in `ready()`."""
    _finders.append(find)


def managed_department(actor: User, department_id: UUID, *, lock: bool = False) -> Department:
    reachable = Department.objects.all() if actor.is_superuser else Department.objects.filter(company=actor.company_id)
    department = (reachable.select_for_update() if lock else reachable).filter(id=department_id).first()
    if department is None:
        raise NOT_FOUND(_("No such department."))
    if not (actor.is_superuser or actor.role == Role.COMPANY_MANAGER):
        raise FORBIDDEN(_("Only a company manager can do that."))
    return department


def save_department(department: Department) -> None:
    """One at a time in a company, since stored names that differ only by case rule out a constraint."""
    with locked(Company, department.company_id):
        try:
            department.clean()
        except ValidationError as error:
            raise NAME_CONFLICT(error.messages[0], path="name") from None
        department.save()


@transaction.atomic
def rename_department(actor: User, department_id: UUID, name: str) -> Department:
    department = managed_department(actor, department_id, lock=True)
    check_renaming(department, name)
    old_name, department.name = department.name, name
    save_department(department)
    tell_of_renaming(department, old_name)
    return department


def tell_of_renaming(department: Department, old_name: str) -> None:
    """Tell the authors of what has only the old name, and did not stop the change."""
    outdated = {
        (each.author_id, each.room.id, each.owner)
        for each in _formulas(department, personal=True)
        if each.author_id and each.needs_mending(old_name, department.name)
    }
    for author_id, room_id, owner in outdated:
        notify([author_id], room_id, "department_renamed", _RENAMED(old=old_name, new=department.name, owner=owner))


def names_of_readers(department: Department) -> str:
    """What reads a person's department, and so may compare it with a name that is kept in records."""
    return _names([each for each in _formulas(department) if not (each.is_deleted or each.room.deleted_at)])


def check_renaming(department: Department, name: str) -> None:
    """Refuse a name that would leave a formula with only the old one."""
    outdated = [each for each in _formulas(department) if each.needs_mending(department.name, name)]
    if outdated:
        message = _("Formulas name this department. Make these accept the new name too, then rename it: {names}")
        raise IN_USE(message.format(names=_names(outdated)), path="name")


def check_deleting(department: Department) -> None:
    """Refuse while a formula could treat the department's people differently for having none."""
    if department.users.exists() and (formulas := [each for each in _formulas(department) if each.decides_access]):
        message = _(
            "Move this department’s people out of it first. "
            "These depend on a person’s department, so deleting it could change what they see: {names}"
        )
        raise IN_USE(message.format(names=_names(formulas)))


@transaction.atomic
def delete_department(actor: User, department_id: UUID) -> None:
    """Its people and rooms stay, with no department. Its managers no longer manage those rooms."""
    department = managed_department(actor, department_id, lock=True)
    check_deleting(department)
    with ExitStack() as changes:
        for user_id in department.users.filter(role=Role.DEPARTMENT_MANAGER).values_list("id", flat=True):
            changes.enter_context(changing_account(user_id))
        department.delete()


def _formulas(department: Department, *, personal: bool = False) -> list[Formula]:
    return [each for find in _finders for each in find(department.company_id) if each.is_personal == personal]


def _names(formulas: list[Formula]) -> str:
    names = sorted({f"{each.owner} ({each.room.name})" for each in formulas})
    return ", ".join(names[:_NAMES_IN_A_MESSAGE] + ["…"] * (len(names) > _NAMES_IN_A_MESSAGE))
