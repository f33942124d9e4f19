"""The runs that wait for their starter's approval or input, for the inbox."""

from django.db.models import Min, Q
from django.urls import reverse
from django.utils import timezone

from chatrooms.core.models import User
from chatrooms.core.permissions import accessible_rooms
from chatrooms.core.web.pages.waiting import Question, Source
from composer.workflows.engine.waits import HELD
from composer.workflows.models import ACTIVE, Wait

MOST_SHOWN = 100

_MAY_HAVE_ANY = """
    EXISTS (
        SELECT FROM workflows_wait w JOIN workflows_workflowrun r ON r.id = w.run_id
        WHERE r.starter_id = %(user)s AND r.status IN ('running', 'waiting') AND w.answer IS NULL AND w.signal_name = ''
    )
"""


def questions(user: User) -> list[Question]:
    waits = Wait.objects.filter(
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()),
        answer__isnull=True,
        signal_name="",
        run__starter=user,
        run__status__in=ACTIVE,
        run__chatroom__in=accessible_rooms(user),
    ).exclude(kind=HELD)
    runs = waits.values_list("run__chatroom", "run", "run__title", "run__chatroom__name").annotate(
        since=Min("created_at"), deadline=Min("expires_at")
    )
    return [
        Question(title, room_name, since, reverse("workflows:run", args=(room_id, run_id)), deadline)
        for room_id, run_id, title, room_name, since, deadline in runs.order_by("since")[:MOST_SHOWN]
    ]


SOURCE = Source(questions, _MAY_HAVE_ANY)
