"""One JSON object a line, with the ids of the request, turn or run that it belongs to."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

import orjson

from chatrooms.core.storage.disk import is_disk_full

# Our log lines do not show these fields, and filling them in would slow every request.
logging._srcfile = None
logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False

_ids: ContextVar[Mapping[str, Any]] = ContextVar("log ids", default=MappingProxyType({}))


@contextmanager
def logged_as(**ids: Any) -> Iterator[None]:
    """Add ids, such as `turn_id`, to every line that is logged inside."""
    token = _ids.set({**_ids.get(), **ids})
    try:
        yield
    finally:
        _ids.reset(token)


class JsonFormatter(logging.Formatter):
    """An exception's text is left out unless asked for, because it often quotes a record or a secret."""

    def __init__(self, error_text: bool = False) -> None:
        super().__init__()
        self.error_text = error_text

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **_ids.get(),
            **getattr(record, "fields", {}),
        }
        if record.name == "django.request" and isinstance(record.args, tuple) and record.args:
            # Django adds the path, which can hold a published command's address. The request's own line has its route.
            line["message"] = str(record.args[0])
        error = record.exc_info[1] if record.exc_info else None
        if error:
            if not record.name.startswith(("chatrooms", "commands", "composer", "config")) and not self.error_text:
                # Libraries repeat the exception's text among their message's arguments.
                line["message"] = str(record.msg)
            if is_disk_full(error):
                line["cause"] = "disk_full"
            line["errors"] = list(self._causes(error))
        return orjson.dumps(line, default=str).decode()

    def _causes(self, error: BaseException | None) -> Iterator[dict[str, Any]]:
        for _ in range(5):
            if error is None:
                return
            frames = traceback.walk_tb(error.__traceback__)
            yield {
                "type": type(error).__qualname__,
                **({"text": ascii(error)} if self.error_text else {}),
                **({"sqlstate": state} if (state := getattr(error, "sqlstate", None)) else {}),
                "stack": [f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames],
            }
            error = error.__cause__ or error.__context__
