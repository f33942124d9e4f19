"""What a picker is answered with."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from chatrooms.core.folding import fold

MOST_CHOICES = 50
ASKED_CHOICES = MOST_CHOICES + 1
"""One more than is shown, which tells whether there are others."""


def offer(choices: Sequence[Mapping[str, Any]]) -> HttpResponse:
    """Each choice has an `id` and a `label`, and may have a `detail` to show under it."""
    shown = choices[:MOST_CHOICES]
    items = [{"value": str(each["id"]), "label": each["label"], "detail": each.get("detail", "")} for each in shown]
    more = _("These are the first {count}. Type more to find others.").format(count=MOST_CHOICES)
    return JsonResponse({"items": items, "note": more if len(choices) > len(shown) else ""})


def repeated(labels: Sequence[str]) -> list[bool]:
    """For each label, whether another one reads the same."""
    counts = Counter(map(fold, labels))
    return [counts[fold(label)] > 1 for label in labels]
