from authlib.common.security import is_secure_transport
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from chatrooms.core.mail.addresses import validate_address
from chatrooms.core.models import Chatroom, Company, Department, Entity, Role, User

DISCOVERY_PATH = "/.well-known/openid-configuration"


def validate_issuer(issuer: str) -> None:
    if not is_secure_transport(issuer) or any(mark in issuer for mark in "?#@ "):
        raise ValidationError("Give the provider's https address, with no query. Only localhost may use http.")
    if issuer.endswith(DISCOVERY_PATH):
        raise ValidationError(f"Leave out {DISCOVERY_PATH}.")


class Provider(Entity):
    """A company's OpenID provider."""

    company = models.OneToOneField(Company, models.PROTECT, related_name="provider")
    short_name = models.CharField(
        max_length=50,
        unique=True,
        validators=[RegexValidator(r"\A[a-z0-9-]+\Z", "Use lower-case letters, digits and hyphens.")],
        help_text="People sign in at /sso/SHORT-NAME. Register /sso/SHORT-NAME/callback with the provider.",
    )
    issuer = models.CharField(
        max_length=500, validators=[validate_issuer], help_text="Exactly as the provider states it."
    )
    client_id = models.CharField("client ID", max_length=500)
    sealed_client_secret = models.TextField(editable=False)
    enabled = models.BooleanField(default=True)
    matches_email = models.BooleanField(
        "connect accounts by verified email",
        default=False,
        help_text=(
            "At a first sign-in, connect the one account whose address the provider has verified. "
            "People can edit their own address here, so check them before you turn this on."
        ),
    )
    is_only_way_in = models.BooleanField(
        "the only way in",
        default=False,
        help_text="Turns off the company's passwords, and signs its people out. API keys and operators keep working.",
    )

    class Meta:
        verbose_name = "sign-in provider"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(enabled=True) | models.Q(is_only_way_in=False),
                name="only_way_in_is_enabled",
                violation_error_message="A provider that is the only way in must be enabled.",
            )
        ]

    def __str__(self) -> str:
        return self.short_name


class Identity(Entity):
    """Says which account a provider's subject signs in to. It counts only while the provider has this issuer."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="identities")
    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        verbose_name = "connected account"
        constraints = [models.UniqueConstraint(fields=["provider", "issuer", "subject"], name="one_account_a_subject")]

    def __str__(self) -> str:
        return self.user.username

    @property
    def is_current(self) -> bool:
        return self.issuer == self.provider.issuer


class Invitation(Entity):
    """A link that makes one account. With `user`, it connects that account to the company's provider instead."""

    company = models.ForeignKey(Company, models.CASCADE, related_name="+")
    inviter = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    email = models.EmailField(blank=True, validators=[validate_address])
    role = models.CharField(max_length=20, choices=Role, default=Role.MEMBER)
    # It goes with its department, since someone who arrived with none might pass rules that shut that one out.
    department = models.ForeignKey(Department, models.CASCADE, null=True, blank=True, related_name="+")
    chatroom = models.ForeignKey(Chatroom, models.SET_NULL, null=True, blank=True, related_name="+")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.email or str(self.id)

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()
