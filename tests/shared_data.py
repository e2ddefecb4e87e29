"""The public test images, which live beside the checkout and not in it."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("CHROMASEG_DATA", Path(__file__).parents[2] / "shared" / "data"))

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public test images are absent: set CHROMASEG_DATA"
)
CASES = DATA.with_name("cases")
needs_cases = pytest.mark.skipif(
    not CASES.is_dir(), reason="the cases are absent: they lie beside CHROMASEG_DATA"
)
