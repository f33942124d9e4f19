import uuid

from django.db import models


class Provider(models.TextChoices):
    OPENAI = "openai", "OpenAI or compatible"
    ANTHROPIC = "anthropic", "Anthropic"
    GOOGLE = "google", "Google"


class Job(models.TextChoices):
    COMPOSER = "custom_table_command_composer", "Command composer"
    WORKFLOW = "workflow_chat", "Workflow chat"


class Scope(models.TextChoices):
    COMPANY = "company"
    DEPARTMENT = "department"
    CHATROOM = "chatroom"
    USER = "user"


class Category(models.TextChoices):
    COMPOSER = "custom_table_composer", "Command composer"
    WORKFLOW = "workflow_chat", "Workflow chat"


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
        return f"{self.get_category_display()} for a {self.scope}"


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
