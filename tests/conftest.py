import json
import os

import pytest
from hypothesis import settings

from core.cli import run

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in `tmp_path`, and gives its JSON objects or else its text."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        words = line.split() if isinstance(line, str) else list(map(str, line))
        assert run(words) == status, capsys.readouterr().err
        call.out, call.err = capsys.readouterr()
        return [json.loads(one) for one in call.out.splitlines()] if "--json" in words else call.out

    return call
