"""The models that the operator offers, and which of them each job uses."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors.common import INVALID_REQUEST, NAME_CONFLICT, NOT_FOUND
from chatrooms.core.errors.llm import JOB_MODEL_NOT_CONFIGURED, MODEL_PINNED, MODEL_UNAVAILABLE
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from composer.llm.models import CatalogModel, Job, JobPin, Provider

COMPOSER_JOB: str = Job.COMPOSER.value
WORKFLOW_JOB: str = Job.WORKFLOW.value
JOBS = (COMPOSER_JOB, WORKFLOW_JOB)

KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}

OLLAMA_PORT = 11434
USUAL_SECONDS = 300
USUAL_SILENCE_SECONDS = 180
LOCAL_SECONDS = 900

TUNING = ("api", "timeout_seconds", "context_tokens")
_UNPINNED = Wording(gettext_noop("No usable model is set for the job {job}. An operator must pin one."))
_COLUMNS = ("name", "provider", "model", "base_url", "sealed_api_key", "enabled", *TUNING, "thinks_in_text")
_PINNED = f"SELECT {', '.join(_COLUMNS)} FROM llm_catalogmodel JOIN llm_jobpin ON model_id = id WHERE job = %s"


@dataclass(frozen=True)
class ModelChoice:
    """All that a request needs to reach a model."""

    name: str
    provider: str
    model: str
    base_url: str | None
    api_key: str = field(repr=False)
    api: str = ""
    timeout_seconds: int | None = None
    context_tokens: int | None = None
    thinks_in_text: bool | None = field(default=None, compare=False)

    @property
    def reply_seconds(self) -> int:
        return self._own_seconds or USUAL_SECONDS

    @property
    def silence_seconds(self) -> int:
        """A slow model is silent for most of its time, while it reads the prompt."""
        return self._own_seconds or USUAL_SILENCE_SECONDS

    @property
    def _own_seconds(self) -> int | None:
        url = urlsplit(self.base_url or "")
        is_local = url.hostname in ("localhost", "127.0.0.1", "::1") or url.port == OLLAMA_PORT
        return self.timeout_seconds or (LOCAL_SECONDS if is_local else None)


def pinned_model(job: str) -> ModelChoice:
    row = fetch_one(_PINNED, [job])
    if row is None:
        raise JOB_MODEL_NOT_CONFIGURED(_UNPINNED(job=job), job=job, pin_path=f"/root/model-catalog/job-models/{job}")
    return usable_choice(CatalogModel(**dict(zip(_COLUMNS, row, strict=True))))


def named_model(name: str) -> ModelChoice:
    """The entry with this catalog name, or else one with this provider's name."""
    entries = CatalogModel.objects.filter(Q(name=name) | Q(model=name))
    entry = min(entries, key=lambda entry: (entry.name != name, not entry.enabled), default=None)
    if entry is None:
        raise MODEL_UNAVAILABLE(f"The model catalog has no '{name}'.", code="unknown_model")
    return usable_choice(entry)


def usable_choice(entry: CatalogModel) -> ModelChoice:
    if not entry.enabled:
        raise MODEL_UNAVAILABLE(f"The model '{entry.name}' is disabled.", code="model_disabled")
    return choice_of(entry)


def choice_of(entry: CatalogModel) -> ModelChoice:
    api_key = unseal(entry.sealed_api_key) if entry.sealed_api_key else ""
    if not api_key and not entry.base_url:
        raise MODEL_UNAVAILABLE(f"The model '{entry.name}' has no API key.", code="missing_api_key")
    settings = {name: getattr(entry, name) for name in (*TUNING, "thinks_in_text")}
    return ModelChoice(entry.name, entry.provider, entry.model, entry.base_url or None, api_key, **settings)


def remember_thinking(choice: ModelChoice, thinks_in_text: bool) -> None:
    entries = CatalogModel.objects.filter(name=choice.name, model=choice.model, base_url=choice.base_url or "")
    entries.exclude(thinks_in_text=True).update(thinks_in_text=thinks_in_text)


def get_model(name: str) -> CatalogModel:
    entry = CatalogModel.objects.filter(name=name).first()
    if entry is None:
        raise NOT_FOUND(f"The model catalog has no '{name}'.")
    return entry


def check_model(
    name: str, provider: str, base_url: str | None, api_key: str | None = None, api: str | None = None
) -> CatalogModel | None:
    """Refuse settings that `save_model` would refuse. Returns the entry that they replace."""
    if provider not in Provider.values:
        raise INVALID_REQUEST(f"The provider must be one of {', '.join(Provider.values)}.")
    if api and provider != Provider.OPENAI:
        raise INVALID_REQUEST("Only the provider openai has a choice of API.")
    if base_url and not _is_plain_http_url(base_url):
        raise INVALID_REQUEST(
            _("The server address must start with http:// or https://, and have no password or query.")
        )
    if api_key and not (api_key.isascii() and api_key.isprintable()):
        raise INVALID_REQUEST(_("The API key has a line break or an unusual character. Copy it again."))
    entry = CatalogModel.objects.filter(name=name).first()
    keeps_key = entry is not None and entry.sealed_api_key and api_key is None
    if entry and keeps_key and (entry.provider, entry.base_url) != (provider, base_url or ""):
        raise INVALID_REQUEST("Give the API key again when the provider or base URL changes.")
    return entry


def _is_plain_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and has_host and "@" not in parts.netloc and not parts.query


def proposed_model(
    name: str,
    provider: str,
    model: str,
    base_url: str | None = None,
    api_key: str | None = None,
    enabled: bool = True,
    **tuning: Any,
) -> CatalogModel:
    """The entry as these settings would leave it, unsaved.

    An `api_key` of None keeps the stored one, and so does leaving out `api`, `timeout_seconds` or `context_tokens`.
    """
    entry = check_model(name, provider, base_url, api_key, tuning.get("api")) or CatalogModel(name=name)
    if (entry.provider, entry.model, entry.base_url) != (provider, model, base_url or ""):
        entry.thinks_in_text = None
    entry.provider, entry.model, entry.base_url, entry.enabled = provider, model, base_url or "", enabled
    for setting, value in tuning.items():
        setattr(entry, setting, value)
    entry.api = (provider == Provider.OPENAI and entry.api) or ""
    if api_key is not None:
        entry.sealed_api_key = seal(api_key.strip()) if api_key.strip() else ""
    try:
        entry.clean_fields()
    except ValidationError as error:
        setting, messages = next(iter(error.message_dict.items()))
        raise INVALID_REQUEST(f"{setting}: {messages[0]}") from None
    return entry


def save_model(name: str, *settings: Any, **named_settings: Any) -> CatalogModel:
    """Add a model or replace its settings, which are those of `proposed_model`."""
    entry = proposed_model(name, *settings, **named_settings)
    values = {column: getattr(entry, column) for column in _COLUMNS}
    return CatalogModel.objects.update_or_create(name=name, defaults=values)[0]


def require_new_name(name: str) -> None:
    if CatalogModel.objects.filter(name=name).exists():
        raise NAME_CONFLICT(f"The model catalog already has '{name}'.")


def delete_model(name: str) -> None:
    entry = get_model(name)
    if jobs := list(entry.pins.values_list("job", flat=True)):
        raise MODEL_PINNED(f"'{name}' is pinned for {', '.join(jobs)}.", jobs=jobs)
    entry.delete()


def _require_job(job: str) -> None:
    if job not in JOBS:
        raise NOT_FOUND(f"There is no such job. The jobs are {' and '.join(JOBS)}.")


def pin_model(job: str, name: str) -> JobPin:
    _require_job(job)
    entry = get_model(name)
    usable_choice(entry)
    return JobPin.objects.update_or_create(job=job, defaults={"model": entry})[0]


def unpin_model(job: str) -> None:
    _require_job(job)
    JobPin.objects.filter(job=job).delete()


@transaction.atomic
def use_model(provider: str, model: str, base_url: str | None = None, **tuning: Any) -> None:
    """Add a model, with the key from its provider's usual variable, and pin it for every job."""
    name = f"{provider}:{model}"
    variables = KEY_VARIABLES.get(provider, ())
    api_key = next(filter(None, map(os.environ.get, variables)), None)
    if api_key is None and not CatalogModel.objects.filter(name=name, base_url=base_url or ""):
        api_key = ""
    entry = save_model(name, provider, model, base_url, api_key, **tuning)
    if not entry.sealed_api_key and not base_url:
        raise INVALID_REQUEST(f"Set {variables[0]} to use {name}.")
    for job in JOBS:
        pin_model(job, name)
