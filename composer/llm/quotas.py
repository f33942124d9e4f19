"""Monthly token quotas, and the usage that counts against them."""

from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import F, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.llm import BUDGET_EXCEEDED
from chatrooms.core.models import Chatroom, Company, Department, User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from composer.llm.models import Category, Quota, Usage


def _exceeded_in_words(scope: str, **_values: str) -> str:
    spent = {
        "company": _("Your company has used up this month’s allowance for the model."),
        "department": _("Your department has used up this month’s allowance for the model."),
        "chatroom": _("This room has used up this month’s allowance for the model."),
        "user": _("You have used up this month’s allowance for the model."),
    }
    return f"{spent[scope]} {_('Ask the operator to raise it, or wait until next month.')}"


_EXCEEDED = Wording("Budget exceeded for {scope} category={category} ({tokens} tokens this month)").for_people(
    _exceeded_in_words
)

COMPOSER_CATEGORY: str = Category.COMPOSER.value
WORKFLOW_CATEGORY: str = Category.WORKFLOW.value

SCOPE_MODELS: dict[str, type[Model]] = {
    "company": Company,
    "department": Department,
    "chatroom": Chatroom,
    "user": User,
}

_SCOPES = "unnest(%(scopes)s::text[], %(ids)s::uuid[]) WITH ORDINALITY AS payer (scope, scope_id, position)"
_WIDEST_SPENT = f"""
    SELECT scope, used, monthly_tokens
    FROM {_SCOPES} JOIN llm_quota USING (scope, scope_id)
    LEFT JOIN (SELECT * FROM llm_usage WHERE month = %(month)s) usage USING (scope, scope_id, category),
    coalesce(input_tokens + output_tokens, 0) used
    WHERE category = %(category)s AND used >= monthly_tokens
    ORDER BY position LIMIT 1
"""
_ADD_USAGE = f"""
    INSERT INTO llm_usage AS total (scope, scope_id, category, month, requests, input_tokens, output_tokens)
    SELECT scope, scope_id, %(category)s, %(month)s, 1, %(input)s::bigint, %(output)s::bigint FROM {_SCOPES}
    ON CONFLICT (scope_id, scope, category, month) DO UPDATE SET
        requests = total.requests + 1,
        input_tokens = total.input_tokens + excluded.input_tokens,
        output_tokens = total.output_tokens + excluded.output_tokens
    RETURNING 1
"""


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
    if spent := fetch_one(_WIDEST_SPENT, _parameters(payer, category)):
        scope, used, limit = spent
        raise BUDGET_EXCEEDED(_EXCEEDED(scope=scope, category=category, tokens=f"{used}/{limit}"))


def record_usage(payer: Payer, category: str, input_tokens: int, output_tokens: int) -> None:
    fetch_one(_ADD_USAGE, {**_parameters(payer, category), "input": input_tokens, "output": output_tokens})


def _parameters(payer: Payer, category: str) -> dict[str, Any]:
    scopes = payer.scopes
    return {"scopes": [*scopes], "ids": [*scopes.values()], "category": category, "month": this_month()}


def set_quota(scope: str, scope_id: UUID, category: str, monthly_tokens: int | None) -> None:
    """Set a quota, or with None remove it."""
    if not SCOPE_MODELS[scope]._base_manager.filter(pk=scope_id).exists():
        raise NOT_FOUND(f"There is no {scope} with that id.")
    key: dict[str, Any] = {"scope": scope, "scope_id": scope_id, "category": category}
    if monthly_tokens is None:
        Quota.objects.filter(**key).delete()
    else:
        Quota.objects.update_or_create(**key, defaults={"monthly_tokens": monthly_tokens})
