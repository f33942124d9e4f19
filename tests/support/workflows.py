"""A client of workflow chat that checks every stream it reads to the end."""

import json
from collections import Counter
from datetime import UTC, datetime

import httpx
import yaml
from ag_ui.core import Event
from pydantic import TypeAdapter

from chatrooms.jobs.models import LeaseRow

AG_UI_EVENT = TypeAdapter(Event)
TERMINAL = ("RUN_FINISHED", "RUN_ERROR")
PAIRS = {
    "stepName": ("STEP_STARTED", "STEP_FINISHED"),
    "messageId": ("TEXT_MESSAGE_START", "TEXT_MESSAGE_END"),
    "toolCallId": ("TOOL_CALL_START", "TOOL_CALL_END"),
}


def step(step_id, step_type, **keys):
    own = {key: keys.pop(key) for key in list(keys) if key in ("role", "next", "branches", "children", "retry")}
    return {"id": step_id, "type": step_type, **own, **keys.pop("policies", {}), "parameters": keys}


def workflow(*steps, name="test", roles=()):
    return yaml.safe_dump({"name": name, "roles": list(roles), "steps": list(steps)}, sort_keys=False)


def kill(worker):
    """`kill -9`, without then waiting for its leases to run out."""
    worker.kill()
    LeaseRow.objects.update(expires_at=datetime.fromtimestamp(0, UTC))


def kind_of(frame):
    return frame.get("name", frame["type"])


def check_frames(frames):
    """Valid AG-UI, in the promised order, with an end for every start and nothing started twice."""
    for frame in frames:
        if frame["type"] != "HUMAN_INPUT_REQUEST":
            AG_UI_EVENT.validate_python(frame)
    assert [kind_of(frame) for frame in frames[:2]] == ["RUN_STARTED", "aevatar.run.context"]
    assert frames[-2]["type"] == "STATE_SNAPSHOT"
    assert frames[-1]["type"] in TERMINAL
    for key, (start, end) in PAIRS.items():
        still_open = Counter()
        for frame in frames:
            if frame["type"] in (start, end):
                still_open[frame[key]] += 1 if frame["type"] == start else -1
                assert still_open[frame[key]] in (0, 1), frame
        assert not +still_open


class Stream:
    def __init__(self, chat, response):
        assert response.status_code == 200, response.read()
        self.chat = chat
        self.response = response
        self.lines = response.iter_lines()
        self.ids = []
        self.frames = []

    def __iter__(self):
        for line in self.lines:
            if line.startswith("id: "):
                self.ids.append(int(line[4:]))
            elif line.startswith("data: "):
                self.frames.append(json.loads(line[6:]))
                yield self.frames[-1]

    def until(self, kind, **fields):
        for frame in self:
            if kind_of(frame) == kind and fields.items() <= {**frame, **frame.get("value", {})}.items():
                return frame
        raise AssertionError(f"no {kind} came before {self.frames[-1]}")

    def request(self):
        return self.until("HUMAN_INPUT_REQUEST")

    def finish(self):
        """The terminal frame."""
        for _ in self:
            pass
        assert self.ids == list(range(1, len(self.frames) + 1))
        check_frames(self.frames)
        return self.frames[-1]

    @property
    def id(self):
        return (self.frames[0] if self.frames else self.until("RUN_STARTED"))["runId"]

    @property
    def actor_id(self):
        return (self.frames[0] if self.frames else self.until("RUN_STARTED"))["threadId"]

    @property
    def said(self):
        """The text of each assistant message."""
        texts = {frame["messageId"]: "" for frame in self.of_kind("TEXT_MESSAGE_START")}
        for frame in self.of_kind("TEXT_MESSAGE_CONTENT"):
            texts[frame["messageId"]] += frame["delta"]
        return list(texts.values())

    @property
    def output(self):
        last = self.finish()
        assert last["type"] == "RUN_FINISHED", last
        return last["result"]["output"]

    @property
    def error(self):
        last = self.finish()
        assert last["type"] == "RUN_ERROR", last
        return last["message"]

    def of_kind(self, kind):
        return [frame.get("value", frame) for frame in self.frames if kind_of(frame) == kind]

    @property
    def steps(self):
        return [frame["stepName"] for frame in self.of_kind("STEP_STARTED")]

    def send(self, action, by=None, **fields):
        body = {"actorId": self.actor_id, "runId": self.id, **fields}
        return (by or self.chat.person).post(f"/api/workflows/{action}", body)

    def answer(self, **fields):
        """Wait for the next request to a person, and answer it."""
        request = self.request()
        assert self.send("resume", stepId=request["stepId"], **fields).status_code == 200
        return request

    def snapshot(self):
        return self.chat.person.get(f"/api/actors/{self.id}").json()

    def replay(self):
        return self.chat.events(self.id)


class Chat:
    def __init__(self, person, server):
        self.person = person
        self.http = httpx.Client(
            base_url=server.url, headers=person.headers, timeout=70, trust_env=False, limits=httpx.Limits()
        )

    def open(self, method, path, **options):
        return Stream(self, self.http.send(self.http.build_request(method, path, **options), stream=True))

    def post(self, **body):
        return self.open("POST", "/api/chat", json=body)

    def run(self, *steps, prompt="hello", roles=(), others=(), **body):
        return self.post(prompt=prompt, workflowYamls=[workflow(*steps, roles=roles), *others], **body)

    def events(self, run_id, after=None):
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        return self.open("GET", f"/api/actors/{run_id}/events", headers=headers)
