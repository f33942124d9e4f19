"""One workflow within a run, with its variables and roles. Each `workflow_call` opens another."""

from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import lasting as _
from composer.workflows.engine.execution import Execution
from composer.workflows.engine.room import describe_room
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import DEFAULT_ROLE, Role, Workflow
from composer.workflows.language.problems import quoted
from composer.workflows.storage.memory import Node

ROOM_VARIABLE = "chatroom_commands"


class Scope:
    def __init__(self, execution: Execution, memory: Node, depth: int, workflow: Workflow) -> None:
        self.execution = execution
        self.memory = memory
        self.depth = depth
        self.workflow = workflow
        self.variables = memory.child("variables")

    @classmethod
    async def open(cls, execution: Execution, memory: Node, depth: int) -> "Scope":
        source = memory.child("source").get("yaml") or execution.request.bundle[execution.request.entry]
        scope = cls(execution, memory, depth, await execution.load(source))
        if ROOM_VARIABLE in scope.workflow.variables_read and execution.run.chatroom_id:
            scope.remember(ROOM_VARIABLE, await in_database(describe_room, execution))
        if depth == 0:
            execution.journal.counts["total"] = len(scope.workflow.body.steps)
        return scope

    @property
    def unapproved(self) -> bool:
        """The workflow was written during the run, and its starter, as whom its commands run, has not approved it."""
        return bool(self.memory.child("source").get("unapproved"))

    def lookup(self, name: str) -> str:
        if node := self.variables.children.get(name):
            return str(node.get("value"))
        return str(self.execution.request.metadata.get(name, "")) if self.depth == 0 else ""

    def remember(self, name: str, value: str) -> None:
        if name in self.workflow.variables_read:
            self.variables.child(name).set(value=value)

    def role(self, role_id: str) -> Role:
        role_id = role_id or DEFAULT_ROLE
        if role_id in self.workflow.roles:
            return self.workflow.roles[role_id]
        if role_id == DEFAULT_ROLE:
            return Role(DEFAULT_ROLE, DEFAULT_ROLE)
        raise StepFailed(_("The role {role} is not under 'roles'").format(role=quoted(role_id)))
