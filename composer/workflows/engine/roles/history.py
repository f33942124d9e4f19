"""What a role remembers of this run, and of its actor's earlier ones."""

import uuid

from composer.workflows.engine.step_run import StepRun
from composer.workflows.language.definition import Role


class History:
    """A role's conversation. Branches of a fan-out do not see one another's turns, so their order cannot matter."""

    def __init__(self, step: StepRun, role: Role) -> None:
        self.memory = step.scope.memory.child("history").child(role.id)
        self.most_turns = role.max_history_messages // 2
        self.exchanges = step.execution.earlier_exchanges
        fan_outs = {ancestor.memory for ancestor in step.ancestors() if ancestor.fans_out}
        self.branches: dict[str, str] = {}
        for node in step.memory.lineage():
            if node.parent in fan_outs:
                if "fan_out" not in node.parent.values:
                    node.parent.set(fan_out=uuid.uuid4().hex)
                self.branches[node.parent.get("fan_out")] = node.name

    def turns(self) -> list[tuple[str, str]]:
        return [
            (turn.get("question"), turn.get("reply"))
            for turn in self.memory.children.values()
            if all(self.branches.get(fan_out, branch) == branch for fan_out, branch in turn.get("branches").items())
        ]

    def earlier_turns(self) -> list[tuple[str, str]]:
        """As many of the earlier runs' exchanges as this run's own turns leave room for."""
        room_left = self.most_turns - len(self.memory.children)
        return self.exchanges[-room_left:] if room_left > 0 else []

    def add(self, question: str, reply: str) -> None:
        self.memory.child(uuid.uuid4().hex).set(question=question, reply=reply, branches=self.branches)
        if len(self.memory.children) > self.most_turns:
            next(iter(self.memory.children.values())).drop()
