"""Saved workflows, as a part of a plan."""

import re
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from commands.plans.parts.base import Part, Stage, Thing, row_of
from commands.plans.schemas import Object
from composer.workflows.models import SavedWorkflow
from composer.workflows.saving import delete_workflow, save_workflow, saved_workflows

_NAME_LINE = re.compile(r"name\s*:")


class Workflows(Part):
    kind, section, ignores_case = "workflow", "workflows", True
    stage = Stage.VIEWS
    required = ("yaml",)

    def rows(self, access: RoomAccess) -> QuerySet[SavedWorkflow]:
        return saved_workflows(access)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for saved in self.rows(access).filter(id__in=ids):
            value = {"name": saved.name, "yaml": saved.yaml.split("\n")}
            yield Thing(str(saved.id), value, value, kept={"row": row_of(saved)})

    def tidied(self, written: Object) -> Object:
        return written | {"yaml": text.split("\n")} if isinstance(text := written.get("yaml"), str) else written

    def merged(self, old: Object, given: Object) -> Object:
        """A rename that gives no YAML changes the name in the saved one."""
        if "yaml" in given or given["name"] == old["name"]:
            return old | given
        named = f"name: {json.dumps_text(given['name'])}"
        return given | {"yaml": [named if _NAME_LINE.match(line) else line for line in old["yaml"]]}

    def save(
        self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str, *, stored: bool = False
    ) -> object:
        lines = value["yaml"]
        if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
            raise INVALID_REQUEST(_("Give the YAML as text, or as a list of its lines."), path="yaml")
        saved = save_workflow(access, "\n".join(lines), editing=UUID(thing_id) if thing_id else None, as_stored=stored)
        if saved.name != value["name"]:
            raise INVALID_REQUEST(_("Its YAML gives it another name: {name}").format(name=saved.name), path="yaml")
        return saved.id

    def save_stored(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        return self.save(access, thing_id, value, table_id, stored=True)

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        delete_workflow(access, UUID(thing.id))

    def written_path(self, written: Object, path: str, error: str) -> str:
        return path if path == "yaml" else f"yaml.{path}".rstrip(".")
