import secrets
import uuid
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatrooms.core.mail.addresses import validate_address
from chatrooms.core.storage.fields import MessageField, MessagesJSONField


def validate_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValidationError(_("Use a time zone's full name, such as Asia/Taipei.")) from None


class Entity(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Company(Entity):
    name = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])

    class Meta:
        verbose_name_plural = "companies"

    def __str__(self) -> str:
        return self.name


class Department(Entity):
    company = models.ForeignKey(Company, models.PROTECT, related_name="departments")
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["company", "name"], name="department_name_per_company")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        # Earlier releases let names differ only by case, and such a department keeps its own.
        alike = Department.objects.filter(company=self.company_id, name__iexact=self.name)
        if alike.exclude(id=self.id).exists() and not alike.filter(id=self.id, name=self.name).exists():
            raise ValidationError({"name": _("The company already has a department of that name.")})


class Role(models.TextChoices):
    MEMBER = "member", _("Member")
    DEPARTMENT_MANAGER = "department_manager", _("Department manager")
    COMPANY_MANAGER = "company_manager", _("Company manager")


def _check_department(department: Department | None, company_id: uuid.UUID | None) -> None:
    if department and department.company_id != company_id:
        raise ValidationError({"department": _("This department belongs to another company.")})


class User(Entity, AbstractUser):
    """A person in one company, or an operator, who needs none."""

    company = models.ForeignKey(Company, models.PROTECT, null=True, blank=True, related_name="users")
    department = models.ForeignKey(Department, models.SET_NULL, null=True, blank=True, related_name="users")
    role = models.CharField(max_length=20, choices=Role, default=Role.MEMBER)
    display_name = models.CharField(max_length=200, blank=True)
    email = models.EmailField("email address", blank=True, validators=[validate_address])
    wants_mail = models.BooleanField("mail unread notifications", default=True, db_default=True)
    # The language that they last signed in with or chose, for mail.
    language = models.CharField(max_length=20, default="", db_default="", editable=False)
    # Part of every token and session. Disabling the user changes it, so old ones stay invalid if they are re-enabled.
    credential_salt = models.CharField(max_length=32, db_default="", default="", editable=False)

    @property
    def name(self) -> str:
        return self.display_name or self.username

    def clean(self) -> None:
        super().clean()
        _check_department(self.department, self.company_id)
        # Earlier releases let names differ only by case, and such a user keeps theirs.
        namesakes = set(User.objects.filter(username__iexact=self.username).values_list("id", "username"))
        if (self.id, self.username) not in namesakes and any(user_id != self.id for user_id, _name in namesakes):
            raise ValidationError({"username": _("That username is taken.")})

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.credential_salt

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """A new password ends the user's tokens, sessions and signatures. Disabling them ends their API keys too."""
        has_new_password = self._password is not None  # type: ignore[attr-defined]
        super().save(*args, **kwargs)
        if has_new_password or not self.is_active:
            SocketSignature.objects.filter(user=self).delete()
        if not self.is_active:
            self.credential_salt = secrets.token_hex(8)
            super().save(update_fields=["credential_salt"])
            self.api_keys.filter(revoked_at=None).update(revoked_at=timezone.now())


def _check_user(field: str, user: User, company_id: uuid.UUID | None) -> None:
    if company_id and user.company_id != company_id:
        raise ValidationError({field: _("This user is not in the room’s company.")})


class Chatroom(Entity):
    company = models.ForeignKey(Company, models.PROTECT, related_name="chatrooms")
    department = models.ForeignKey(Department, models.SET_NULL, null=True, blank=True, related_name="chatrooms")
    # Only a record of who made it. Rights come from memberships and roles.
    creator = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    deleted_at = models.DateTimeField(null=True, blank=True)
    # Random rather than counted, so that a change which is rolled back never shares a cache key with a later one.
    schema_version = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        verbose_name = "room"

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        _check_department(self.department, self.company_id)
        if self._state.adding and self.creator_id:
            _check_user("creator", self.creator, self.company_id)


class Membership(models.Model):
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_owner = models.BooleanField("owner", db_default=False, default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chatroom", "user"], name="one_membership")]

    def clean(self) -> None:
        if self.user_id and hasattr(self, "chatroom"):
            _check_user("user", self.user, self.chatroom.company_id)


class ApiKey(Entity):
    """A key without `scopes`, or without `command_ids`, has no such limit."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, null=True, blank=True, related_name="+")
    read_only = models.BooleanField(default=False)
    scopes = ArrayField(models.TextField(), null=True, blank=True)
    command_ids = ArrayField(models.UUIDField(), null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name


class SocketSignature(models.Model):
    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    client_id = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(default=timezone.now)


class Notification(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="notifications", db_index=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=40)
    message = MessageField()
    data = MessagesJSONField(default=dict)
    created_at = models.DateTimeField(db_default=Now())
    read_at = models.DateTimeField(null=True)
    # Cleared once it has been decided whether to mail it.
    awaits_mail = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["user", "-id"], name="notifications_of_user"),
            models.Index(fields=["created_at"], name="notifications_to_mail", condition=models.Q(awaits_mail=True)),
        ]


class KeptAnswer(models.Model):
    """What a request with an `Idempotency-Key` was answered. It is committed together with what the request wrote."""

    # A hash of the user, the room and the key.
    slot = models.TextField(primary_key=True)
    request_digest = models.TextField()
    # Some answers hold a new secret.
    sealed_answer = models.TextField()
    created_at = models.DateTimeField(db_default=Now(), db_index=True)

    def __str__(self) -> str:
        return self.slot


class Lifetime(models.Model):
    """How long the operator keeps one kind of thing. A kind without a row has not been chosen, and is kept."""

    kind = models.TextField(primary_key=True)
    days = models.PositiveIntegerField(null=True, help_text="Empty is for ever.")

    def __str__(self) -> str:
        return self.kind
