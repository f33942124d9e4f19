from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

ROWS = 50


def numbered_page(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """The page that `?page=` names, for ui/pager.html."""
    return Paginator(rows, ROWS).get_page(request.GET.get("page"))
