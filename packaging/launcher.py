"""The built app's entry point: `main`, with what only a frozen program needs."""

import os
import sys
from pathlib import Path

from main import main

os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "kernel_cache.FrozenLocator"

if sys.platform == "linux":
    # The loader has read this already, and programs that open links must not get our libraries.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original

if sys.stdout is None:  # A windowed program has no streams on Windows.
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115

sys.exit(main())
