"""A run's frames as events that an AG-UI client takes without dropping anything."""

from collections.abc import Iterator
from typing import Any

from composer.workflows.storage import frames
from composer.workflows.storage.frames import Frame

Event = dict[str, Any]


class Translator:
    """Reads a run from its first frame, whichever of them the client already has."""

    def __init__(self, run_id: str, thread_id: str, client_run_id: str) -> None:
        self.run_id = run_id
        self.ids = {"threadId": thread_id, "runId": client_run_id}
        self.open_steps: dict[str, None] = {}
        self.requests: dict[str, Frame] = {}
        self.calls: dict[str, list[str]] = {}
        self.thoughts: dict[str, str] = {}
        self.words: dict[str, list[str]] = {}
        self.last_message = ""

    def opening(self) -> list[Event]:
        return [{"type": "RUN_STARTED", **self.ids}]

    def reopened_steps(self) -> list[Event]:
        return [{"type": "STEP_STARTED", "stepName": name} for name in self.open_steps]

    def interruption(self, interrupts: list[dict[str, Any]]) -> list[Event]:
        """AG-UI lets no step stay open from one of its runs to the next."""
        closed = [{"type": "STEP_FINISHED", "stepName": name} for name in reversed(self.open_steps)]
        outcome = {"type": "interrupt", "interrupts": interrupts}
        return [*closed, {"type": "RUN_FINISHED", **self.ids, "outcome": outcome}]

    def translate(self, number: int, frame: Frame) -> Iterator[Event]:
        # Step and call ids repeat in loops and later runs, and clients store messages by id, so each gets a new one.
        new_id = f"{self.run_id}:{number}"
        match frame.get("name", frame["type"]):
            case "RUN_STARTED":
                pass
            case "HUMAN_INPUT_REQUEST":
                self.requests[frame["stepId"]] = frame
                yield from self.end_thought(frame["stepId"])
            case "STEP_STARTED":
                self.open_steps[frame["stepName"]] = None
                yield frame
            case "STEP_FINISHED":
                del self.open_steps[frame["stepName"]]
                yield from self.end_thought(frame["stepName"])
                yield frame
            case frames.REASONING:
                yield from self.think(new_id, frame["value"]["stepId"], frame["value"]["delta"])
            case "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_END":
                yield from self.speak(frame)
            case "TOOL_CALL_START":
                yield from self.start_call(new_id, frame)
            case "TOOL_CALL_END":
                call_id = self.calls[frame["toolCallId"]].pop(0)
                yield {
                    "type": "TOOL_CALL_RESULT",
                    "messageId": new_id,
                    "toolCallId": call_id,
                    "content": frame["result"],
                }
            case "RUN_FINISHED":
                yield from self.say_output(new_id, frame["result"]["output"])
                yield {**frame, **self.ids, "outcome": {"type": "success"}}
            case "RUN_ERROR" if frame["code"] == "RUN_STOPPED":
                yield {"type": "RUN_FINISHED", **self.ids, "outcome": {"type": "cancelled"}}
            case _:
                yield frame

    def think(self, new_id: str, step_id: str, delta: str) -> Iterator[Event]:
        if step_id not in self.thoughts:
            self.thoughts[step_id] = new_id
            yield {"type": "REASONING_START", "messageId": new_id}
            yield {"type": "REASONING_MESSAGE_START", "messageId": new_id, "role": "reasoning"}
        yield {"type": "REASONING_MESSAGE_CONTENT", "messageId": self.thoughts[step_id], "delta": delta}

    def end_thought(self, step_id: str) -> Iterator[Event]:
        if message_id := self.thoughts.pop(step_id, None):
            yield {"type": "REASONING_MESSAGE_END", "messageId": message_id}
            yield {"type": "REASONING_END", "messageId": message_id}

    def speak(self, frame: Frame) -> Iterator[Event]:
        if step_id := frame.pop("stepId", None):
            frame["metadata"] = {"stepId": step_id}
            yield from self.end_thought(step_id)
        self.words.setdefault(frame["messageId"], []).append(frame.get("delta", ""))
        if frame["type"] == "TEXT_MESSAGE_END":
            self.last_message = "".join(self.words.pop(frame["messageId"]))
        yield frame

    def start_call(self, new_id: str, frame: Frame) -> Iterator[Event]:
        """In AG-UI a call ends with its arguments, and its result is an event of its own."""
        self.calls.setdefault(frame["toolCallId"], []).append(new_id)
        yield from self.end_thought(frame["stepId"])
        yield {"type": "TOOL_CALL_START", "toolCallId": new_id, "toolCallName": frame["toolCallName"]}
        if arguments := frame.get("arguments"):
            yield {"type": "TOOL_CALL_ARGS", "toolCallId": new_id, "delta": arguments}
        yield {"type": "TOOL_CALL_END", "toolCallId": new_id}

    def say_output(self, new_id: str, output: str) -> Iterator[Event]:
        """A chat shows only messages, and a run's output need not have come from a model."""
        if output.strip() not in ("", self.last_message.strip()):
            yield {"type": "TEXT_MESSAGE_START", "messageId": new_id, "role": "assistant"}
            yield frames.message_content(new_id, output)
            yield frames.message_end(new_id)
