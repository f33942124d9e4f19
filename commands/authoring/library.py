"""Finds the commands that a definition calls."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import ProblemError, did_you_mean
from commands.authoring.catalog import visible_commands
from commands.language.compiling.function import Callee
from commands.models import Command, CommandRevision, current_revisions
from commands.permissions import as_id


@dataclass
class RoomLibrary:
    room_id: UUID
    author: RoomAccess | None = None
    unsaved: Callee | None = None
    """Stands in for the saved command of its id, to see what replacing that would do to its callers."""
    _found: dict[str, CommandRevision | None] = field(default_factory=dict)

    @property
    def is_editing(self) -> bool:
        return bool(self.author or self.unsaved)

    def find(self, name_or_id: str, *, by_author: bool) -> Callee:
        if self.unsaved and self.unsaved.id == name_or_id:
            return self.unsaved
        in_room = current_revisions().filter(command__chatroom_id=self.room_id)
        if name_or_id not in self._found:
            self._found[name_or_id] = in_room.filter(Q(command_id=as_id(name_or_id)) | Q(name=name_or_id)).first()
        found, author = self._found[name_or_id], self.author if by_author else None
        known = visible_commands(author, or_editable=True) if author else Command.objects.none()
        if found and (author is None or known.filter(id=found.command_id).exists()):
            return Callee(str(found.command_id), found.name, found.definition, found.command.run_if)
        names = known.values_list("name", flat=True)
        raise ProblemError(
            "unknown_command",
            _("There is no command '{name}'.").format(name=name_or_id),
            did_you_mean(name_or_id, names),
        )
