"""Where the built app keeps its compiled kernels.

Frozen, numba's own locators key the cache on the working directory and stamp it with the
executable, so that it would compile once per folder, and the Windows twins would evict each other.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from numba import config
from numba.core.caching import _CacheLocator

_BUNDLE = Path(__file__).parent


class FrozenLocator(_CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object], source: str) -> None:
        self._py_file = source  # numba names it in its warnings.
        self._function = function
        self._root = config.CACHE_DIR
        try:
            self.ensure_cache_path()
        except OSError:
            self._root = _folder_for_this_run().name

    @classmethod
    def from_function(cls, function: Callable[..., object], source: str) -> Self:
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(Path(self._root, self._function.__module__))

    def get_source_stamp(self) -> str:
        return (_BUNDLE / "core.sha256").read_text("ascii")

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


@cache
def _folder_for_this_run() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="chromaseg-kernels-")
