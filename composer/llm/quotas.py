"""Monthly token quotas, and the usage that counts against them."""

from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.access import RoomAccess
from chatrooms.core.database import fetch_one
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.llm import BUDGET_EXCEEDED
from chatrooms.core.models import Chatroom, Company, Department, User
from chatrooms.core.wording import Wording
from composer.llm.models import Category, Quota, Usage

_EXCEEDED = Wording(gettext_noop("Budget exceeded for {scope} category={category} ({tokens} tokens this month)"))

COMPOSER_CATEGORY: str = Category.COMPOSER.value
WORKFLOW_CATEGORY: str = Category.WORKFLOW.value

SCOPE_MODELS: dict[str, type[Model]] = {
    "company": Company,
    "department": Department,
    "chatroom": Chatroom,
    "user": User,
}


@dataclass(frozen=True)
class Payer:
    company_id: UUID | str | None
    department_id: UUID | str | None
    room_id: UUID | str | None
    user_id: UUID | str

    @classmethod
    def of(cls, access: RoomAccess) -> "Payer":
        return cls(access.company_id, access.department_id, access.room_id, access.user_id)

    @property
    def scopes(self) -> dict[str, str]:
        """Widest first. Totals are always locked in this order."""
        ids = self.company_id, self.department_id, self.room_id, self.user_id
        return {scope: str(id_) for scope, id_ in zip(SCOPE_MODELS, ids, strict=True) if id_}


def this_month() -> date:
    return timezone.now().date().replace(day=1)


def quotas_with_usage() -> QuerySet[Quota]:
    """Each quota with `used_tokens` for this month."""
    usage = Usage.objects.filter(
        scope=OuterRef("scope"),
        scope_id=OuterRef("scope_id"),
        category=OuterRef("category"),
        month=this_month(),
    ).values(total=F("input_tokens") + F("output_tokens"))
    return Quota.objects.annotate(used_tokens=Coalesce(Subquery(usage), 0))


def check_quota(payer: Payer, category: str) -> None:
    # Most installations set no quota, and building the query of usage costs more than a model request's other checks.
    if not fetch_one("SELECT 1 FROM llm_quota WHERE scope_id = ANY (%s::uuid[])", [[*payer.scopes.values()]]):
        return
    quotas = quotas_with_usage().filter(scope_id__in=payer.scopes.values(), category=category)
    rows = quotas.values_list("scope", "used_tokens", "monthly_tokens")  # type: ignore[misc]
    spent = {scope: f"{used}/{limit}" for scope, used, limit in rows if used >= limit}
    for scope in payer.scopes:
        if scope in spent:
            raise BUDGET_EXCEEDED(_EXCEEDED(scope=scope, category=category, tokens=spent[scope]))


def record_usage(payer: Payer, category: str, input_tokens: int, output_tokens: int) -> None:
    scopes = payer.scopes
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO llm_usage AS total
                (scope, scope_id, category, month, requests, input_tokens, output_tokens)
            SELECT scope, id, %s, %s, 1, %s, %s FROM unnest(%s::text[], %s::uuid[]) AS s(scope, id)
            ON CONFLICT (scope_id, scope, category, month) DO UPDATE SET
                requests = total.requests + 1,
                input_tokens = total.input_tokens + excluded.input_tokens,
                output_tokens = total.output_tokens + excluded.output_tokens
            """,
            [category, this_month(), input_tokens, output_tokens, [*scopes], [*scopes.values()]],
        )


def set_quota(scope: str, scope_id: UUID, category: str, monthly_tokens: int | None) -> None:
    """Set a quota, or with None remove it."""
    if not SCOPE_MODELS[scope]._base_manager.filter(pk=scope_id).exists():
        raise NOT_FOUND(f"There is no {scope} with that id.")
    key: dict[str, Any] = {"scope": scope, "scope_id": scope_id, "category": category}
    if monthly_tokens is None:
        Quota.objects.filter(**key).delete()
    else:
        Quota.objects.update_or_create(**key, defaults={"monthly_tokens": monthly_tokens})
