"""How a lower layer calls a function of a higher one, which registers it in `AppConfig.ready()`."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Hook(Generic[_P, _T]):
    function: Callable[_P, _T]

    def register(self, function: Callable[_P, _T]) -> None:
        self.function = function

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return self.function(*args, **kwargs)
