"""Gathers what is wrong with a plan, each at its place in the plan."""

from collections.abc import Callable
from dataclasses import dataclass, field

from chatrooms.core.errors import ErrorKind, Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.plans import INVALID_PLAN, NEEDS_APPROVAL
from commands.plans.schemas import PlanProblem

MOST = 100
_IN_MESSAGE = 3


@dataclass
class Problems:
    found: list[PlanProblem] = field(default_factory=list)
    kinds: list[ErrorKind] = field(default_factory=list)
    """What the things' own routes would have answered."""

    def __bool__(self) -> bool:
        return bool(self.found)

    @property
    def is_full(self) -> bool:
        return len(self.found) >= MOST

    def add(
        self,
        path: str,
        refusal: Refusal,
        *,
        name: str = "",
        error: str = "",
        within: Callable[[str, str], str] = lambda path, _error: path,
    ) -> None:
        """`within` gives the place below `path` of each fault, from the fault's own path and code."""
        extra = refusal.extra
        for fault in extra.get("errors") or [extra | {"message": refusal.message}]:
            code = error or fault.get("error") or refusal.code
            inner = within(fault.get("path") or "", code)
            position = fault.get("position")
            problem = PlanProblem(
                path=f"{path}{'.' if path and inner[:1] not in ('', '[') else ''}{inner}",
                error=code,
                message=fault["message"],
                hint=fault.get("hint"),
                position=position if isinstance(position, dict) else None,
                name=name,
                rows=fault.get("rows") or [],
                dependents=fault.get("dependents") or [],
            )
            if not self.is_full:
                self.found.append(problem)
                self.kinds.append(refusal.kind)

    def drop(self, is_needless: Callable[[PlanProblem], bool]) -> None:
        """Keeps at least one problem, since something was refused."""
        kept = [pair for pair in zip(self.found, self.kinds, strict=True) if not is_needless(pair[0])]
        if kept:
            self.found, self.kinds = [pair[0] for pair in kept], [pair[1] for pair in kept]

    def refusal(self, kind: ErrorKind | None = None, key: str = "errors") -> Refusal:
        """Missing rights come before `kind`."""
        told = (" ".join(filter(None, (f"{each.name or each.path}:", each.message))) for each in self.found)
        summary = " ".join(text.removeprefix(": ") for text, _place in zip(told, range(_IN_MESSAGE), strict=False))
        kind = NEEDS_APPROVAL if set(self.kinds) == {NEEDS_APPROVAL} else kind or INVALID_PLAN
        kind = FORBIDDEN if FORBIDDEN in self.kinds else kind
        return kind(summary, **{key: [each.model_dump() for each in self.found]})
