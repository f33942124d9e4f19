"""The dashboards whose tiles read someone's department."""

from collections.abc import Iterator
from uuid import UUID

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD
from chatrooms.tables.saved_views.department_formulas import formula_in_query
from commands.dashboards.models import Dashboard


def of_dashboards(company_id: UUID) -> Iterator[Formula]:
    dashboards = Dashboard.objects.filter(tiles__icontains=FIELD, chatroom__company=company_id)
    for dashboard in dashboards.select_related("chatroom"):
        for tile in dashboard.tiles:
            yield from formula_in_query(dashboard, tile.get("query"))
