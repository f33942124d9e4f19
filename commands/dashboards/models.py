from django.db import models

from chatrooms.tables.saved_views.models import Shareable


class Dashboard(Shareable):
    tiles = models.JSONField(default=list)
    """Each has an `id`, `title` and `width`, and by ids a `query` with its `chart`, a `view` or a `command`."""
    filters = models.JSONField(default=list)
    """Each has a `name`, and the ids of a `table` and a `column`."""
