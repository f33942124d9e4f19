"""The error catalogue: each module of this package lists one area's codes and statuses."""

from dataclasses import dataclass
from typing import Any


class Refusal(Exception):
    """A request that the product declines, with a cause that the caller may read."""

    def __init__(self, kind: "ErrorKind", message: str, extra: dict[str, Any]) -> None:
        super().__init__(message)
        self.kind = kind
        self.code = kind.code
        self.status = kind.status
        self.message = message
        self.extra = extra

    @property
    def detail(self) -> str | dict[str, Any]:
        if self.kind.plain:
            return self.message
        return {"error": self.code, **({"message": self.message} if self.message else {}), **self.extra}

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {"Retry-After": str(self.kind.retry_after)} if self.kind.retry_after else {}


@dataclass(frozen=True)
class ErrorKind:
    """Call a kind to make its refusal: `raise NOT_FOUND("No such table.")`."""

    code: str
    status: int
    plain: bool = False
    """The REST body's `detail` is the bare message."""
    retry_after: int | None = None

    def __call__(self, message: str = "", /, **extra: Any) -> Refusal:
        return Refusal(self, message, extra)
