from collections.abc import Callable
from typing import TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.schemas import Listing, Paging

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item")


def page_of(
    rows: QuerySet[Row], paging: Paging, show: Callable[[Row], Item], order: str = "created_at"
) -> Listing[Item]:
    """One page of a queryset, in the order of one field (`-` for descending) with ties broken by primary key."""
    field, descending = order.removeprefix("-"), order.startswith("-")
    signer = signing.Signer(salt=f"cursor:{rows.model._meta.label}:{order}")
    if paging.cursor:
        try:
            value, key = signer.unsign_object(paging.cursor)
        except signing.BadSignature:
            raise INVALID_REQUEST("cursor: not one that this list gave.") from None
        beyond = "lt" if descending else "gt"
        # The first condition lets an index start at the cursor.
        rows = rows.filter(
            Q((f"{field}__{beyond}e", value)), Q((f"{field}__{beyond}", value)) | Q((f"pk__{beyond}", key))
        )
    found = list(rows.order_by(order, "-pk" if descending else "pk")[: paging.limit + 1])
    page = found[: paging.limit]
    cursor = signer.sign_object([str(getattr(page[-1], field)), str(page[-1].pk)]) if len(found) > len(page) else None
    return Listing(items=[show(row) for row in page], next_cursor=cursor)
