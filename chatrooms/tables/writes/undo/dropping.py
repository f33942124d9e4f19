"""The messages that an undo makes pointless."""

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording, pack
from chatrooms.jobs.outbox.handlers import cancellable_handlers
from chatrooms.tables.writes.engine.write_path import OpenRun
from chatrooms.tables.writes.models import Run

_UNDONE = Wording(gettext_noop("The run was undone before this started."))
_NEVER_TOLD = Wording(gettext_noop("Nothing had started for the change that this undoes."))

# A message that a worker is claiming just now counts as started.
_DROP_UNSTARTED = """
    UPDATE writes_delivery SET status = 'dropped', result = %(result)s, due_at = now() WHERE id = ANY (ARRAY(
        SELECT id FROM writes_delivery
        WHERE run_id = %(original)s AND status = 'pending' AND attempts = 0 AND handler = ANY (%(handlers)s)
        FOR UPDATE SKIP LOCKED))"""
# `now()` is the start of the transaction, so it tells what this undo dropped. It groups the two runs' messages,
# since the planner knows nothing of rows this new and would join them in a nested loop.
_DROP_COUNTERPARTS = """
    UPDATE writes_delivery SET status = 'dropped', result = %(result)s WHERE id = ANY (ARRAY(
        SELECT unnest(array_agg(id) FILTER (WHERE run_id = %(undo)s)) FROM writes_delivery
        WHERE run_id IN (%(original)s, %(undo)s) AND payload ? 'record_id'
        GROUP BY handler, payload->>'table_id', payload->>'record_id'
        HAVING bool_or(run_id = %(original)s AND status = 'dropped' AND due_at = now())
           AND bool_and(run_id = %(undo)s OR status = 'dropped')))"""


def drop_unstarted(undo: OpenRun, original: Run) -> None:
    """Call it first in the undo, so that workers pass these messages by while the records are put back."""
    undo.cursor.execute(
        _DROP_UNSTARTED, {"original": original.id, "handlers": cancellable_handlers(), "result": pack(_UNDONE())}
    )


def drop_counterparts(undo: OpenRun, original: Run) -> None:
    """Drop the undo's own messages about a record whose messages of that kind were all dropped.

    Otherwise a trigger on deletion would take away what a trigger on creation never added.
    """
    undo.cursor.execute(_DROP_COUNTERPARTS, {"original": original.id, "undo": undo.id, "result": pack(_NEVER_TOLD())})
