"""Running a workflow, and answering it."""

import json
from contextlib import suppress

import httpx

from tests.chaos.bank import MODEL_TIMED_OUT, WORKFLOW
from tests.chaos.clients.base import Client, Surprise, patiently


class Runner(Client):
    def workflow(self, ref):
        """Follow a run to its end, going on from the last frame whenever the stream breaks."""
        body = {"prompt": ref, "workflowYamls": [WORKFLOW], "chatroomId": self.bank.room.id}
        response, run_id, last_id = self.try_once("POST", "/api/chat", body, stream=True), None, 0
        for _ in patiently(f"the run of {ref}"):
            for number, frame in frames_of(response):
                if number != last_id + 1 or (frame["type"] == "RUN_ERROR" and frame["message"] != MODEL_TIMED_OUT):
                    raise Surprise(f"after frame {last_id} came {number}: {frame}")
                run_id, last_id = run_id or frame["runId"], number
                if frame["type"] == "HUMAN_INPUT_REQUEST":
                    self.resume(run_id)
                if frame["type"] == "RUN_ERROR":
                    self.retry(run_id)
                if frame["type"] == "RUN_FINISHED":
                    return "done"
            if run_id is None:
                break
            after = {"Last-Event-ID": str(last_id)}
            response = self.try_once("GET", f"/api/actors/{run_id}/events", headers=after, stream=True)
        return "unknown"

    def resume(self, run_id):
        answer = {"actorId": run_id, "runId": run_id, "stepId": "ask", "approved": True}
        self.insist("POST", "/api/workflows/resume", answer, expect=(200, 409))

    def retry(self, run_id):
        """A timeout passes by a step's own `retry`, and ends the run."""
        self.insist("POST", "/api/workflows/retry", {"actorId": run_id, "runId": run_id}, expect=(200, 409))


def frames_of(response):
    """Numbered frames, until the stream ends, breaks or says that it has been quiet."""
    if response is None:
        return
    try:
        with suppress(httpx.TransportError):
            for line in response.iter_lines():
                if line.startswith("id: "):
                    number = int(line[4:])
                elif line.startswith("data: "):
                    yield number, json.loads(line[6:])
                elif line.startswith(": keep-alive"):
                    return
    finally:
        response.close()
