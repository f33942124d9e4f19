"""What the routes that stream a run share."""

from collections.abc import AsyncGenerator, AsyncIterator
from functools import partial
from urllib.parse import quote

from django.http import StreamingHttpResponse

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.auth.rechecks import Recheck
from composer.workflows.models import WorkflowRun
from composer.workflows.permissions import require_visible
from composer.workflows.storage.following import Page, follow

EVENT_STREAM = "text/event-stream"
KEEP_ALIVE = b": keep-alive\n\n"


def pages_for(caller: Caller, run: WorkflowRun, after: int = 0) -> AsyncGenerator[Page, None]:
    return follow(run.id, Recheck(caller, partial(require_visible, run=run)), after)


def event_stream(run: WorkflowRun, chunks: AsyncIterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks,
        content_type=f"{EVENT_STREAM}; charset=utf-8",
        headers={
            "Cache-Control": "no-store",
            "Pragma": "no-cache",
            "X-Accel-Buffering": "no",
            "X-Correlation-Id": quote(run.command_id),
        },
    )
