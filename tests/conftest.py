import json
import os

import pytest
from hypothesis import settings

from core.cli import run
from core.study import journal
from tests.test_core.studies import measured, tree  # noqa: F401 (fixtures)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_journals(monkeypatch, tmp_path_factory):
    """Those of `--export table`, which would otherwise pile up in the user's cache."""
    caches = tmp_path_factory.getbasetemp() / "caches"
    monkeypatch.setattr(journal, "user_cache_path", lambda *_: caches)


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
