"""The route for AG-UI clients."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

import orjson
from django.http import StreamingHttpResponse

from chatrooms.core.errors import Refusal
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.rest import AsyncApiView, once, operation
from composer.workflows.agui.interrupts import Pause, open_interrupts
from composer.workflows.agui.schemas import RunAgentInput
from composer.workflows.agui.threads import take_input
from composer.workflows.agui.translation import Event, Translator
from composer.workflows.api.base import WorkflowView
from composer.workflows.api.sse import EVENT_STREAM, KEEP_ALIVE, event_stream, pages_for
from composer.workflows.models import WorkflowRun
from composer.workflows.permissions import find_run
from composer.workflows.storage import frames
from composer.workflows.storage.following import Page

TERMINAL = ("RUN_FINISHED", "RUN_ERROR")


class AgUiView(WorkflowView, AsyncApiView):
    @operation(media_type=EVENT_STREAM)
    async def post(self, body: RunAgentInput) -> StreamingHttpResponse:
        """Start or resume a workflow run as an AG-UI client"""
        run, after = await in_database(self.take_once, body)
        return event_stream(run, server_sent_events(run, body, pages_for(self.caller, run), after))

    def take_once(self, body: RunAgentInput) -> tuple[WorkflowRun, int]:
        """A repeat under the same idempotency key gets the same stream again."""

        def take() -> str:
            run, after = take_input(self.caller, body)
            return f"{run.id} {after}"

        run_id, after = once(self, take).split()
        return find_run(self.caller, run_id), int(after)


async def server_sent_events(
    run: WorkflowRun, request: RunAgentInput, pages: AsyncGenerator[Page, None], after: int
) -> AsyncIterator[bytes]:
    """From the frame after `after` to the run's end, or to where it can only wait for a person."""
    translator = Translator(str(run.id), request.thread_id, request.run_id)
    yield encoded(translator.opening())
    try:
        async with aclosing(pages):
            async for page in pages:
                events = translated(translator, page, after)
                if page.parked and translator.requests:
                    pause = Pause(run.id, page.after + len(page.lines), request.prompt_mark)
                    if interrupts := await in_database(open_interrupts, pause, translator.requests):
                        events += translator.interruption(interrupts)
                yield encoded(events) or KEEP_ALIVE
                if events and events[-1]["type"] in TERMINAL:
                    return
    except Refusal as refusal:
        yield encoded([frames.run_error(refusal.message, refusal.code.upper())])


def translated(translator: Translator, page: Page, after: int) -> list[Event]:
    events: list[Event] = []
    for number, line in page.numbered():
        frame = orjson.loads(line)
        made = list(translator.translate(number, frame))
        # A failure with frames after it has been retried, so it does not end the run.
        was_retried = frame["type"] == "RUN_ERROR" and not (page.last and number == page.after + len(page.lines))
        if number == after:
            events += translator.reopened_steps()
        elif number > after and not was_retried:
            events += made
    return events


def encoded(events: list[Event]) -> bytes:
    return b"".join(b"data: %b\n\n" % orjson.dumps(event) for event in events)
