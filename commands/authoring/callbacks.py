"""A command's callback secrets: sealed at rest, redacted when read, and restored when saved again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from chatrooms.tables.writes.requests import Event, Hook
from commands.language.callbacks import Callback
from commands.models import Command, CommandRevision
from commands.saved_requests import SavedRequest
from commands.schemas import Json

HANDLER = "callback"


@dataclass(frozen=True)
class Secrets:
    """Each callback of a valid definition, by name, with its secrets in the clear."""

    callbacks: Mapping[str, Callback]

    @classmethod
    def written_in(cls, definition: Json) -> "Secrets":
        return cls({each["name"]: Callback.model_validate(each) for each in definition.get("callbacks") or ()})

    @classmethod
    def of(cls, revision: CommandRevision | None) -> "Secrets":
        if revision is None:
            return cls({})
        sealed = revision.sealed_callbacks
        return cls.written_in(revision.definition)._with({name: SavedRequest.unseal(sealed[name]) for name in sealed})

    def restored(self, live: "Secrets") -> "Secrets":
        """Raises `unrestorable_callback_secret` for a placeholder that stands for nothing in `live`."""
        requests = {}
        for name, callback in self.callbacks.items():
            before = live.callbacks.get(name)
            same_tool = before and before.api_tool_id == callback.api_tool_id
            requests[name] = callback.request.restored(name, before.request if before and same_tool else None)
        return self._with(requests)

    def renewed_by(self, live: "Secrets") -> "Secrets":
        """For an earlier revision's, so that a key which has been replaced since does not come back."""
        newer = {**self.callbacks, **live.callbacks}
        return self._with({name: old.request.renewed_by(newer[name].request) for name, old in self.callbacks.items()})

    def under(self, others: "Secrets | None") -> "Secrets":
        return Secrets({**self.callbacks, **others.callbacks}) if others else self

    def redacted(self) -> "Secrets":
        return self._with({name: callback.request.redacted() for name, callback in self.callbacks.items()})

    def sealed(self) -> dict[str, str]:
        return {name: callback.request.seal() for name, callback in self.callbacks.items()}

    def written_into(self, definition: Json) -> Json:
        def written(entry: Json) -> Json:
            return {key: getattr(self.callbacks[entry["name"]], key) for key in entry}

        return definition | {"callbacks": list(map(written, definition["callbacks"]))} if self.callbacks else definition

    def _with(self, requests: Mapping[str, SavedRequest]) -> "Secrets":
        return replace(
            self,
            callbacks={name: each.model_copy(update=vars(requests[name])) for name, each in self.callbacks.items()},
        )


def hooks_of(revision: CommandRevision) -> tuple[Hook, ...]:
    wired = dict.fromkeys((each["on"], each["callback"]) for each in revision.definition.get("triggers") or ())
    return tuple(_hook(revision, on, name) for on, name in wired)


def _hook(revision: CommandRevision, on: Event, name: str) -> Hook:
    lane = f"{revision.command_id}:{name}"
    return Hook(on, HANDLER, {"revision_id": str(revision.id), "on": on, "callback": name, "lane": lane})


def callbacks_for(revision_id: UUID | str, on: str) -> list[Callback]:
    """The callbacks that this revision sends on that event, with their secrets."""
    revision = CommandRevision.objects.get(id=revision_id)
    callbacks = Secrets.of(revision).callbacks
    return [callbacks[hook.payload["callback"]] for hook in hooks_of(revision) if hook.on == on]


def commands_using_api_tool(room_id: UUID, tool_id: UUID | str) -> list[dict[str, Any]]:
    users = Command.objects.filter(chatroom_id=room_id, deleted_at=None, api_tool_ids__contains=[str(tool_id)])
    return [as_dependent(command) for command in users]


def as_dependent(command: Command) -> dict[str, str]:
    return {"kind": "command", "id": str(command.id), "name": command.name}
