"""Collects a run's changes and frames, and decides when to commit them.

Steps change their memory and emit their frames with no `await` in between, so whatever is pending
when a commit starts is a state from which the run can go on.
"""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from chatrooms.core.fairness import wait_for_a_turn
from chatrooms.core.storage.database import in_database
from composer.workflows.models import MemoryNode, Wait, WorkflowRun
from composer.workflows.storage import commits, frames
from composer.workflows.storage.announcing import Announcer
from composer.workflows.storage.batches import Batch
from composer.workflows.storage.group_commit import group_commit
from composer.workflows.storage.memory import Memory, Node

LONGEST_UNSAVED_SECONDS = 0.02
LARGEST_BATCH_BYTES = 1_048_576


class Journal:
    def __init__(self, run: WorkflowRun) -> None:
        """Reads the run's state from the database."""
        self.run = run
        self.run_id = str(run.id)
        self.memory = Memory(MemoryNode.objects.filter(run=run).order_by("number").values_list("number", "content"))
        self.answers = {str(wait.id): wait.answer for wait in Wait.objects.filter(run=run, answer__isnull=False)}
        self.open_steps = {node.get("open") for node in self.memory.root.descendants()}
        self.counts = Counter(run.counts)
        self.frame_bytes = self.saved_bytes = run.frame_bytes
        self.announcer = Announcer(self.run_id)
        self.pending = Batch(run)
        self.saved_at = time.monotonic()
        self.writer: asyncio.Future[None] | None = None
        self.alarm: asyncio.TimerHandle | None = None

    def emit(self, frame: frames.Frame) -> None:
        line = frames.encode(frame)
        self.frame_bytes += len(line)
        self.pending.lines.append(line)

    @property
    def has_changes(self) -> bool:
        return bool(self.pending.lines or self.pending.ending or self.memory.changed)

    def take(self) -> Batch:
        batch, self.pending = self.pending, Batch(self.run)
        batch.nodes, batch.dropped = self.memory.take_changes()
        batch.counts, batch.known_answers = dict(self.counts), list(self.answers)
        self.saved_bytes = self.frame_bytes
        return batch

    async def pace(self) -> None:
        """Call between steps. Quick steps share a commit; none stays unsaved for long, or keeps other runs waiting."""
        overdue = time.monotonic() - self.saved_at > LONGEST_UNSAVED_SECONDS
        if overdue or self.frame_bytes - self.saved_bytes > LARGEST_BATCH_BYTES:
            await self.commit()
            await wait_for_a_turn(self.run.starter_id)
            self.saved_at = time.monotonic()
        else:
            self.commit_soon()

    def commit_soon(self) -> None:
        if self.alarm is None:
            self.alarm = asyncio.get_running_loop().call_later(LONGEST_UNSAVED_SECONDS, self.on_alarm)

    def on_alarm(self) -> None:
        self.alarm = None
        if self.writer and not self.writer.done():
            self.commit_soon()
        elif self.has_changes and not (self.writer and self.writer.exception()):
            self.start_writing()

    async def commit(self) -> None:
        """Commits go one at a time, and outlive a cancelled caller. After one fails, all later ones do."""
        while self.writer and not self.writer.done():
            await asyncio.shield(self.writer)
        if self.writer:
            self.writer.result()
        if self.has_changes:
            await asyncio.shield(self.start_writing())
        self.saved_at = time.monotonic()

    def start_writing(self) -> "asyncio.Future[None]":
        self.writer = asyncio.create_task(self.write(self.take()))
        return self.writer

    async def write(self, batch: Batch) -> None:
        if batch.ending or batch.opened_waits or batch.closed_waits or batch.abandoned_calls:
            await in_database(commits.save, batch)
            return
        after = await group_commit().write(batch)
        if batch.lines:
            self.announcer.add(after, batch.lines)

    async def close(self) -> None:
        if self.alarm:
            self.alarm.cancel()
        if self.writer:
            with suppress(Exception):
                await self.writer

    def finish_step(self, node: Node, result: dict[str, object]) -> None:
        name = node.pop("open")
        self.open_steps.discard(name)
        self.counts["completed"] += node.get("counted", 0)
        self.emit({"type": "STEP_FINISHED", "stepName": name})
        self.emit(frames.custom(frames.STEP_COMPLETED, {"runId": self.run_id, "stepId": name, **result}))

    def abandon_within(self, node: Node) -> None:
        """End whatever is still open under a node, so that every start frame has its end."""
        for inner in node.descendants():
            self.abandon(inner, frames.CANCELLED)

    def abandon(self, node: Node, reason: str, output: str = "", annotations: dict[str, str] | None = None) -> None:
        self.close_message(node)
        if call_id := node.pop("tool_call"):
            self.emit(frames.tool_call_end(call_id, reason))
            if "key" in node.values and node.get("call")["writes"]:
                node.set(abandoned=True)
                if "held" not in node.values:
                    self.pending.abandoned_calls.append(node.get("key"))
        if wait_id := node.pop("wait"):
            self.pending.closed_waits.append(wait_id)
        node.pop("deadline")
        if "open" in node.values:
            self.finish_step(
                node, {"success": False, "output": output, "error": reason, "annotations": annotations or {}}
            )

    def close_message(self, node: Node, *, complete: bool = False) -> None:
        if message_id := node.pop("message"):
            self.emit(frames.message_end(message_id))
            if not complete:
                self.emit(frames.custom(frames.INTERRUPTED, {"runId": self.run_id, "messageId": message_id}))
