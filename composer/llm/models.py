import uuid

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

# A composer turn has no longer than this in all.
MOST_SECONDS = 1500
CONTEXT_TOKENS_RANGE = (1024, 100_000_000)


class Provider(models.TextChoices):
    OPENAI = "openai", "OpenAI or compatible"
    ANTHROPIC = "anthropic", "Anthropic"
    GOOGLE = "google", "Google"


class Api(models.TextChoices):
    AUTOMATIC = "", "Automatic"
    CHAT_COMPLETIONS = "chat_completions", "Chat Completions"
    RESPONSES = "responses", "Responses"


class Job(models.TextChoices):
    COMPOSER = "custom_table_command_composer", "Assistant"
    WORKFLOW = "workflow_chat", "Workflows"


class Scope(models.TextChoices):
    COMPANY = "company"
    DEPARTMENT = "department"
    CHATROOM = "chatroom", "Room"
    USER = "user"


class Category(models.TextChoices):
    COMPOSER = "custom_table_composer", "Assistant"
    WORKFLOW = "workflow_chat", "Workflows"


class CatalogModel(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200, unique=True, help_text="What pins and roles call it.")
    provider = models.CharField(max_length=20, choices=Provider)
    model = models.CharField(max_length=200, help_text="The provider's own name for the model.")
    base_url = models.CharField(
        "base URL",
        max_length=2000,
        blank=True,
        help_text="Empty for the provider's own service. For example http://localhost:8080/v1",
    )
    sealed_api_key = models.TextField(blank=True, editable=False)
    enabled = models.BooleanField(default=True)
    api = models.CharField(
        "API", max_length=20, choices=Api, blank=True, db_default="", default="", help_text="For OpenAI or compatible."
    )
    timeout_seconds = models.PositiveIntegerField(
        "time limit in seconds",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_SECONDS)],
        help_text="For one reply. Empty for 300, or 900 on this machine or Ollama's port.",
    )
    context_tokens = models.PositiveIntegerField(
        "context in tokens",
        null=True,
        blank=True,
        validators=[MinValueValidator(CONTEXT_TOKENS_RANGE[0]), MaxValueValidator(CONTEXT_TOKENS_RANGE[1])],
        help_text="What Ollama is asked for, or what another server holds. Empty for 32,768 or more.",
    )
    # Whether its thinking comes as text before a lone </think>. Unknown until it has written something.
    thinks_in_text = models.BooleanField(null=True, editable=False)

    class Meta:
        ordering = ("name",)
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name


class JobPin(models.Model):
    job = models.CharField(primary_key=True, max_length=50, choices=Job)
    model = models.ForeignKey(CatalogModel, models.PROTECT, related_name="pins")

    def __str__(self) -> str:
        return self.get_job_display()


class Budgeted(models.Model):
    """Whose tokens, and for what."""

    id = models.BigAutoField(primary_key=True)
    scope = models.CharField(max_length=20, choices=Scope)
    scope_id = models.UUIDField()
    category = models.CharField(max_length=50, choices=Category)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.get_category_display()} for a {self.get_scope_display().lower()}"


class Quota(Budgeted):
    monthly_tokens = models.PositiveBigIntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("scope_id", "scope", "category"), name="llm_one_quota"),)


class Usage(Budgeted):
    """A running total for one calendar month, in UTC. Each request counts in all its scopes."""

    month = models.DateField()
    requests = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "usage"
        constraints = (
            models.UniqueConstraint(fields=("scope_id", "scope", "category", "month"), name="llm_one_total"),
        )
