"""The `kernel` decorator: numba, imported only when a kernel is first called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from platformdirs import user_cache_path

from core import __version__

F = TypeVar("F", bound=Callable[..., Any])


class _Kernel:
    def __init__(
        self, function: Callable[..., Any], fastmath: bool | set[str] = False, inline: bool = False
    ) -> None:
        self._function = function
        self._fastmath = fastmath
        self._inline = inline

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        # The installed program may be read-only, and may be started from any folder.
        users_cache = user_cache_path("chromaseg", False, __version__) / "kernels"
        numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(users_cache)
        # Without the runtime, slices are not reference counted, which two threads would fight over.
        options = {"nogil": True, "cache": True, "error_model": "numpy", "_nrt": False}
        options["forceinline"] = self._inline
        return numba.njit(fastmath=self._fastmath, **options)(self._function)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


def kernel(function: F) -> F:
    """Compile `function` to run without the GIL. It cannot allocate: pass scratch arrays in.

    Keep a kernel and its helpers in one file, or the cache misses edits to the helpers.
    """
    return cast(F, _Kernel(function))


def summing_kernel(function: F) -> F:
    """A `kernel` whose arithmetic may be reordered, which lets sums use vector instructions."""
    return cast(F, _Kernel(function, fastmath=True))


def fused_kernel(function: F) -> F:
    """A `kernel` that may fuse a multiplication with an addition, but keeps their order.

    An element then gets the same result in a vector as in the remainder of a loop.
    """
    return cast(F, _Kernel(function, fastmath={"contract"}))


def inlined(function: F) -> F:
    """A `kernel` for one element, which must be inlined if its caller's loop is to vectorize."""
    return cast(F, _Kernel(function, inline=True))
