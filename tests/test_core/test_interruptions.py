"""Held files, signals and runs that meet: no result is lost, and nothing is left half done."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import filelock
import pytest

from core.base.claims import claimed
from core.base.files import staged, whole_file
from core.base.parallel import Canceled
from core.cli import segmenting
from core.errors import UserError
from core.pipeline.classifier import Classifier
from core.project.file import read_project
from core.study.batch import Batch
from core.study.image_list import ImageList
from tests.pictures import read_csv
from tests.test_core.folders import SUMMARIES, contents, names, study

ROOT = Path(__file__).parents[2]
APPLY = "apply p.chromaseg slides --out o --overwrite"
posix = pytest.mark.skipif(os.name == "nt", reason="It needs POSIX signals or permissions")


@pytest.fixture(autouse=True)
def slides(cli):
    study(cli)


def batch(**options):
    classifier = Classifier(read_project(Path("p.chromaseg")))
    return Batch(
        classifier,
        ImageList.of(sorted(Path("slides").iterdir())),
        Path("o"),
        overwrite=True,
        **options,
    )


def hold(monkeypatch, name, noticed=True):
    """As Windows treats a file that Excel has open. Unless `noticed`, only moving it fails."""
    replace, open_path = Path.replace, Path.open

    def refuse(*paths):
        if any(Path(path).absolute() == Path(name).absolute() for path in paths):
            raise PermissionError(errno.EACCES, "Permission denied", name)

    def opening(path, mode="r", *more, **options):
        if noticed and mode != "rb":
            refuse(path)
        return open_path(path, mode, *more, **options)

    monkeypatch.setattr(Path, "replace", lambda *paths: refuse(*paths) or replace(*paths))
    monkeypatch.setattr(Path, "open", opening)


@pytest.mark.parametrize(
    ("command", "held"),
    [
        (APPLY, "o/areas.csv"),
        (APPLY, "o/s2/overlay.png"),
        (f"{APPLY} --export table", "o/results.xlsx"),
        ("segment slides/s0.png --out o --overwrite", "o/s0/clusters.xlsx"),
        ("segment slides --truth-dir masks --out o --overwrite", "o/scores.csv"),
    ],
)
def test_a_held_file_is_named_before_the_work(cli, monkeypatch, command, held):
    cli(command.removesuffix(" --export table"))
    before = contents("o")
    hold(monkeypatch, held)
    monkeypatch.setattr(Classifier, "read", None)
    monkeypatch.setattr(segmenting, "load_images", None)
    cli(command, status=1)
    assert f"{Path(held)} is open in another program" in cli.err and contents("o") == before


@posix
@pytest.mark.parametrize("marker", [".~lock.results.xlsx#", "~$results.xlsx"])
def test_a_spreadsheets_marker_counts_as_holding(cli, marker):
    cli(APPLY)
    Path("o", marker).touch()
    assert cli(APPLY, status=1) == "" and marker in cli.err


@posix
@pytest.mark.parametrize("protected", ["o", "o/a", "o/a/file"])
def test_read_only_places_are_refused_as_an_ordinary_user(protected):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "o/a").mkdir(parents=True)
        (root / "o/a/file").write_text("old")
        for path in (root, *root.rglob("*")):
            path.chmod(0o555 if path == root / protected else 0o777)
        before = contents(root)
        with ordinary_user(), pytest.raises(UserError, match=f"{protected}[: ]"):
            write(root / "o", "a/file", "first")
        assert contents(root) == before


@contextmanager
def ordinary_user():
    if is_root := os.getuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


def write(folder, *files):
    with staged(folder, files) as staging:
        for name in files:
            (staging.new / name).parent.mkdir(exist_ok=True)
            (staging.new / name).write_text("new")
        staging.commit()


@pytest.mark.parametrize("has_links", [True, False])
def test_a_late_failure_rolls_the_export_back_and_still_gives_the_figures(
    cli, monkeypatch, has_links
):
    def unsupported(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    cli("segment slides/s0.png -k 5 --out o --export layers,ora,table")
    before = contents("o")
    hold(monkeypatch, "o/s0/run.json", noticed=False)
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    command = "segment slides/s0.png -k 2 --out o --export layers,masks,table --overwrite --json"
    assert cli(command, status=1)[0]["k"] == 2
    assert "run.json is open" in cli.err and contents("o") == before


def test_a_table_that_cannot_be_put_in_place_gets_another_name(cli, monkeypatch):
    cli("apply p.chromaseg slides/s0.png --out o")
    Path("o/areas-new.csv").write_text("mine")
    hold(monkeypatch, "o/results.xlsx", noticed=False)
    text = cli(APPLY, status=1)
    assert "areas-new-2.csv" in cli.err and "results.xlsx is open" in cli.err
    assert "Wrote" not in text and Path("o/areas-new.csv").read_text() == "mine"
    assert [len(read_csv(f"o/{name}.csv")) for name in ("areas", "areas-new-2")] == [3, 9]


def test_a_table_outlives_its_folder(tmp_path, monkeypatch):
    def unplug(outcome):
        if outcome.image.name == "s2.png":
            Path("o").rename("gone")
            Path("o").touch()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    saved = batch(table_alone=True).run(unplug)
    assert saved.paths == (tmp_path / "temporary/areas-new.csv",) and saved.problem
    assert len(read_csv(saved.paths[0])) == 9


def test_a_check_image_that_cannot_be_written_does_not_cost_the_figures(cli, monkeypatch, tmp_path):
    cli(APPLY)
    hold(monkeypatch, "o/s1/overlay.png", noticed=False)
    cli(["apply", "p.chromaseg", "slides", "--out", tmp_path / "o", "--overwrite"], status=1)
    row = read_csv("o/areas.csv")[3]
    assert row["pixels"] == "1200" and row["error"].startswith("overlay.png is open")


@pytest.mark.parametrize("error", [Canceled, ZeroDivisionError])
def test_an_interrupted_rerun_keeps_the_whole_table(error):
    def stop(_):
        raise error

    heard = []
    batch().run(lambda _: None, heard.append)
    whole = Path("o/areas.csv").read_bytes()
    with pytest.raises(error):
        batch().run(stop, heard.append)
    assert [([path.name for path in one.paths], one.complete) for one in heard] == [
        (["areas.csv", "results.xlsx", *SUMMARIES], True),
        (["areas-partial.csv", "results-partial.xlsx"], False),
    ]
    assert Path("o/areas.csv").read_bytes() == whole and len(read_csv("o/areas-partial.csv")) == 3


@contextmanager
def running(command):
    """A run that has finished its first image, and waits for ever on its last."""
    os.mkfifo("last.png")
    Path("masks/last.png").touch()
    with subprocess.Popen(
        [sys.executable, ROOT / "main.py", *command.split(), "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_finished_rows_and_leaves_no_litter(name):
    number = getattr(signal, name)
    with running("segment slides/s0.png last.png --truth-dir masks --out o --export labels") as run:
        run.send_signal(number)
        assert run.wait(60) == 128 + number and "finished images are in" in run.stderr.read()
    assert names("o") == ["s0", "s0/labels.png", "scores.csv", "scores.xlsx"]
    assert len(read_csv("o/scores.csv")) == 1


@posix
def test_a_closed_pipe_keeps_the_finished_rows():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "main.py", *APPLY.split(), "--export", "table"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 141
    os.close(writer)
    assert list(contents("o")) == ["areas.csv"] and len(read_csv("o/areas.csv")) == 3


def test_a_signal_waits_until_the_files_are_in_place(monkeypatch):
    def interrupted(*paths):
        signal.raise_signal(signal.SIGTERM)
        return replace(*paths)

    replace, earlier = Path.replace, signal.signal(signal.SIGTERM, signal.default_int_handler)
    monkeypatch.setattr(Path, "replace", interrupted)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(Path("o"), "a", "b")
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert contents("o") == {"a": b"new", "b": b"new"}


@posix
def test_runs_share_a_folder_only_for_different_images_and_a_lock_dies_with_its_run(cli):
    with running("segment slides/s0.png last.png --out o --export labels") as run:
        for command in (APPLY, "segment slides --out o --overwrite"):
            assert cli(command, status=1) == "" and "Another run is writing to o" in cli.err
        cli("segment slides/s1.png --out o --export labels")
        run.kill()
        run.wait()
    (leftover,) = Path("o").glob(".chromaseg-work-*")
    Path("o/last", leftover.name, "new").mkdir(parents=True)
    Path("o/.chromaseg-work-notes").mkdir()
    cli("segment slides/s0.png --out o --export labels --overwrite")
    assert names("o") == [".chromaseg-work-notes", "s0", "s0/labels.png", "s1", "s1/labels.png"]


def test_of_many_claims_at_once_exactly_one_wins():
    def claim():
        together.wait()
        try:
            with claimed(Path("o"), ["areas.csv"]):
                won.append(True)
                together.wait()
        except UserError:
            together.wait()

    for _ in range(5):
        together, won = threading.Barrier(6, timeout=60), []
        threads = [threading.Thread(target=claim) for _ in range(6)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert won == [True] and not contents("o")


def test_a_drive_without_locks_can_still_be_written(monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", unsupported)
    with whole_file(Path("o/file")) as path:
        path.write_text("new")
    assert contents("o") == {"file": b"new"}
