"""The ways in which a step ends without an output."""

import re
from collections.abc import Sequence

from chatrooms.core.wording import lasting as _
from composer.workflows import limits

TIMEOUT_WORDS = re.compile(r"\btimeout\b|\btimed out after \d", re.IGNORECASE)


class StepFailed(Exception):
    """The step failed. `output` is what a `skip` or `fallback` policy passes on.

    `bad_values` are the texts that the step could not use. If a person typed one of them, they are asked again.
    """

    code = "WORKFLOW_FAILED"

    def __init__(
        self,
        message: str,
        *,
        output: str = "",
        code: str = "",
        bad_values: Sequence[str] = (),
        annotations: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.message = message
        self.output = output
        self.bad_values = bad_values
        self.annotations = annotations or {}

    @property
    def bypasses_policies(self) -> bool:
        """Whether error policies are skipped.

        Work that timed out may still take effect, so it is not retried or ignored.
        """
        return bool(TIMEOUT_WORDS.search(self.message))


class DraftRefused(StepFailed):
    """A drafted workflow is invalid. The message quotes the draft, where `timeout` is only a key."""

    @property
    def bypasses_policies(self) -> bool:
        return False


class LimitExceeded(StepFailed):
    code = "LIMIT_EXCEEDED"

    @property
    def bypasses_policies(self) -> bool:
        return True


class Suspended(Exception):
    """The step waits for something outside, at most until the epoch time `wake_at`.

    It is `under_way` if what it waits for may write, whatever becomes of the run.
    """

    def __init__(self, wake_at: float | None, *, under_way: bool = False) -> None:
        self.wake_at = wake_at
        self.under_way = under_way


def earliest(*times: float | None) -> float | None:
    return min((moment for moment in times if moment is not None), default=None)


def check_length(length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise LimitExceeded(
            _("Text limit exceeded: a value may have {most} characters").format(most=f"{limits.TEXT_LENGTH:,}")
        )
