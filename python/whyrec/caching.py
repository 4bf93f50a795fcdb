"""A cached property without a lock.

Before Python 3.12 the standard one holds one lock for all instances. Requests would queue on it, and a child
that was forked during one would hang.
"""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

if TYPE_CHECKING or sys.version_info >= (3, 12):
    cached_property = functools.cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        def __get__(self, instance: Any, owner: Any = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


class Lazy(Generic[T]):
    """A value that is worked out when it is first called for, or pickled. What it was made from is then let go."""

    def __init__(self, source: Callable[[], T] | T):
        self._source = source

    def __call__(self) -> T:
        if callable(source := self._source):
            self._source = source = source()
        return source

    @property
    def is_known(self) -> bool:
        return not callable(self._source)

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self()}
