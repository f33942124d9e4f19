"""What the automation layer tells commands. It registers in `AppConfig.ready()`."""

from collections.abc import Callable, Collection
from uuid import UUID

from chatrooms.core.hooks import Hook
from chatrooms.expressions.types import ObjectType
from chatrooms.tables.schema.snapshot import Snapshot
from commands.models import Command

api_tool_ids = Hook[[UUID], Collection[str]]()
"""The ids of a room's API tools."""

api_tool_hosts = Hook[[UUID, Collection[str]], dict[str, str]]()
"""The host that each of these API tools calls, by id."""

command_users: list[Callable[[Command], list[dict[str, str]]]] = []
"""Each gives what would break if this command were deleted, as `{kind, id, name}`."""

input_users: list[Callable[[Snapshot, Command, ObjectType], list[dict[str, str]]]] = []
"""Each gives what would break if this command took these inputs."""
