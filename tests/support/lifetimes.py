from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from chatrooms.core import lifetimes
from chatrooms.tables.attachments import purge_unused
from chatrooms.tables.writes.log.pruning import prune


def age(rows, field, days):
    rows.update(**{field: F(field) - timedelta(days=days)})


def sweep():
    """All that the worker would do, however long it takes."""
    prune()
    for kind in lifetimes.KINDS.values():
        if days := lifetimes.days_kept(kind.name):
            list(kind.remove(timezone.now() - timedelta(days=days)))
    purge_unused()
