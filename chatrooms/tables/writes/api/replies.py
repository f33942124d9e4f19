"""The answer to a record write, which names its run and may have to wait."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from chatrooms.core.web.rest import Reply
from chatrooms.tables.writes.schemas import Pending

MAY_WAIT = {202: Pending}


def run_reply(run_id: UUID | None, status: str, body: Callable[[], Any]) -> Reply:
    if status == "pending_approval":
        return Reply({"run_id": run_id, "status": status}, 202, run_header(run_id))
    return Reply(body(), headers=run_header(run_id))


def run_header(run_id: UUID | None) -> dict[str, str]:
    return {"X-Run-Id": str(run_id)}
