"""What all the steps of one run share while a worker holds it."""

import asyncio
import hashlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import computing_threads_of
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import lasting as _
from composer.workflows import catalog, limits
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Workflow
from composer.workflows.language.fences import yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.models import WorkflowRun
from composer.workflows.storage.actors import earlier_exchanges
from composer.workflows.storage.journal import Journal

T = TypeVar("T")


class Execution:
    def __init__(self, run: WorkflowRun) -> None:
        """Reads the run's state from the database."""
        self.run = run
        self.run_id = str(run.id)
        self.request = run.request
        self.earlier_exchanges = earlier_exchanges(run)
        self.journal = Journal(run)
        self.root = self.journal.memory.root
        self.secrets = self.root.child("secrets")
        self.model_calls = asyncio.Semaphore(limits.CONCURRENT_MODEL_CALLS)
        self.branches = 0
        self.loaded: dict[str, Workflow] = {}
        self.room_readings: dict[Hashable, Any] = {}

    def access(self) -> RoomAccess:
        """The starter's rights as they are now, which may be days after the run began."""
        if self.run.chatroom_id is None:
            raise StepFailed(_("This run is not bound to a room; send `chatroomId` with the chat request"))
        try:
            return room_access(self.run.starter_id, self.run.chatroom_id)
        except Refusal as refusal:
            raise StepFailed(
                _("The run's starter can no longer use its room ({code})").format(code=refusal.code)
            ) from None

    def from_room(self, read: Callable[..., T], *arguments: str) -> T:
        """`read(access, *arguments)`, which is kept until the room's tables or commands change."""
        access = self.access()
        key = (access.schema_version, read, *arguments)
        if key not in self.room_readings:
            self.room_readings[key] = read(access, *arguments)
        reading: T = self.room_readings[key]
        return reading

    async def compute(self, function: Callable[..., T], *arguments: object) -> T:
        """Do slow work off the event loop, in the starter's share of the threads."""
        self.journal.commit_soon()
        async with computing_threads_of(self.run.starter_id):
            return await asyncio.to_thread(function, *arguments)

    async def load(self, source: str) -> Workflow:
        if source not in self.loaded:
            try:
                self.loaded[source] = await self.compute(load_workflow, source)
            except InvalidWorkflow as invalid:
                raise StepFailed(_("The workflow YAML is invalid: {problems}").format(problems=invalid)) from None
        return self.loaded[source]

    async def find_workflow(self, name: str) -> str:
        if source := self.request.bundle.get(name.casefold()):
            return str(source)
        try:
            return await in_database(self.registered_source, name)
        except Refusal as refusal:
            raise StepFailed(refusal.message) from None

    def registered_source(self, name: str) -> str:
        return catalog.find_workflow(name, self.access() if self.run.chatroom_id else None).yaml

    def note_approval(self, content: str) -> None:
        self.root.set(approved=fingerprint(yaml_in(content)))

    def was_approved(self, yaml_text: str) -> bool:
        return bool(self.root.get("approved") == fingerprint(yaml_text))


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
