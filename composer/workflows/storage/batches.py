"""What a run has done since its last commit, and the one statement that writes it, for any number of runs."""

import zlib
from dataclasses import dataclass, field

import orjson

from chatrooms.core.storage.database import fetch_one
from chatrooms.jobs.leases import LeaseLost
from composer.workflows.models import Status, Wait, WorkflowRun
from composer.workflows.storage.waking import lease_key

# Gives the id of each run's last frame. A run whose fence has moved is left out, and nothing of it is written.
WRITE = """
    WITH written AS (
        UPDATE workflows_workflowrun run
        SET version = version + 1, last_event_id = last_event_id + batch.count, frame_bytes = frame_bytes + batch.size,
            counts = coalesce(batch.counts, run.counts), updated_at = clock_timestamp()
        FROM jsonb_to_recordset(%s::jsonb) batch(
            id uuid, fence bigint, count int, size int, lines bytea, counts jsonb, dropped int[], nodes jsonb)
        WHERE run.id = batch.id AND run.fence IS NOT DISTINCT FROM batch.fence
        RETURNING run.id, run.last_event_id, batch.size, batch.lines, batch.dropped, batch.nodes
    ), framed AS (
        INSERT INTO workflows_framebatch (run_id, last_id, size, compressed_lines)
        SELECT id, last_event_id, size, lines FROM written WHERE size > 0
    ), dropped AS (
        DELETE FROM workflows_memorynode node USING written
        WHERE node.run_id = written.id AND node.number = ANY(written.dropped)
    ), saved AS (
        INSERT INTO workflows_memorynode (run_id, number, content)
        SELECT id, node.key::int, node.value FROM written, jsonb_each_text(written.nodes) node
        ON CONFLICT (run_id, number) DO UPDATE SET content = excluded.content
    )
    SELECT coalesce(json_object_agg(id, last_event_id), '{}')::text FROM written
"""


@dataclass(frozen=True)
class Ending:
    """Why the worker lets go of a run."""

    status: Status
    output: str = ""
    error: str = ""
    code: str = ""
    wake_at: float | None = None


@dataclass(slots=True)
class Batch:
    """State and the frames that tell of it always share one commit."""

    run: WorkflowRun
    lines: list[str] = field(default_factory=list)
    nodes: dict[int, str] = field(default_factory=dict)
    dropped: list[int] = field(default_factory=list)
    counts: dict[str, int] | None = None
    opened_waits: list[Wait] = field(default_factory=list)
    closed_waits: list[str] = field(default_factory=list)
    abandoned_calls: list[str] = field(default_factory=list)
    known_answers: list[str] = field(default_factory=list)
    ending: Ending | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.lines)) + sum(map(len, self.nodes.values()))

    def as_row(self) -> dict[str, object]:
        lines = "\n".join(self.lines).encode()
        return {
            "id": self.run.id,
            "fence": self.run.fence,
            "count": len(self.lines),
            "size": len(lines),
            "lines": f"\\x{zlib.compress(lines, 1).hex()}",
            "counts": self.counts or None,
            "dropped": self.dropped,
            "nodes": self.nodes,
        }

    def follows(self, last_ids: dict[str, int]) -> int:
        """From the statement's answer, the id of the frame before this batch's first."""
        if (last_id := last_ids.get(str(self.run.id))) is None:
            raise LeaseLost(lease_key(self.run.id))
        return last_id - len(self.lines)


def parameters_of(batches: list[Batch]) -> list[str]:
    return [orjson.dumps([batch.as_row() for batch in batches], option=orjson.OPT_NON_STR_KEYS).decode()]


def last_ids_in(answer: tuple[str, ...] | None) -> dict[str, int]:
    assert answer, "an aggregate always gives a row"
    return dict(orjson.loads(answer[0]))


def write(batch: Batch) -> int:
    """Write frames and memory on this thread's connection. Gives the id of the frame before the batch's first."""
    return batch.follows(last_ids_in(fetch_one(WRITE, parameters_of([batch]))))
