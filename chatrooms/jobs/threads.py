"""Runs synchronous work off the worker's event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from contextvars import Context
from typing import Any, TypeVar

from django.db import connections

T = TypeVar("T")


async def run_on(threads: Executor, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function on the given threads, and give its database connection back."""

    def call() -> T:
        try:
            return function(*arguments)
        finally:
            connections.close_all()

    return await asyncio.get_running_loop().run_in_executor(threads, Context().run, call)
