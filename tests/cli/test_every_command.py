"""Each batch command meets each fault of the disk and of the console."""

import errno
import os
import re
import resource
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from chemwidgets import InputError
from chemwidgets.cli.main import app
from tests.cli.examples import CHANGED_IN_PLACE, COMMANDS, EXAMPLES, invoke, words_of

NOBODY = 65534
WITH_EXAMPLE = [name for name in COMMANDS if name in EXAMPLES]
WRITERS = [name for name in WITH_EXAMPLE if "out/" in " ".join(words_of(name))]
# SQLite changes these in place, so there is no new file to keep. An interrupted database is finished where it is.
TRANSACTIONS = [name for name in WRITERS if "out/class.sqlite" in words_of(name)]
KEEPERS = [name for name in WRITERS if name not in (*TRANSACTIONS, "tga generate")]


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in found}


def destinations(name):
    return [Path(word) for word in words_of(name) if word.startswith("out/")]


def refusal(result):
    if not isinstance(result.exception, InputError):
        raise result.exception or AssertionError("The command succeeded.")
    assert not re.search(r"Errno|\.partial", str(result.exception))
    return str(result.exception)


def refused_before_the_work(name, fault):
    before = files_in(".")
    with fault:
        result = invoke(*words_of(name))
    message = refusal(result)
    assert result.output == ""  # not even a progress bar
    assert files_in(".") == before
    return message


def kept_paths(message):
    return [Path(path) for path in re.findall(r"(?m)kept as (.+)$", message)]


def test_every_command_has_an_example():
    assert COMMANDS.keys() == EXAMPLES.keys(), "Give each command a line in tests/cli/examples.py."


class Console:
    """A standard output that takes few letters, or nothing, and notes which files there were at its first use."""

    encoding = "cp437"

    def __init__(self, error):
        self.buffer, self.error, self.files_at_first = self, error, None

    def write(self, content):
        if content:
            self.files_at_first = self.files_at_first or files_in("out")
            raise self.error

    def flush(self):
        pass

    def isatty(self):
        return False

    def fileno(self):
        raise OSError


@pytest.mark.parametrize("name", WITH_EXAMPLE)
def test_it_works_with_nobody_reading_and_writes_before_it_prints(desk, name, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := Console(BrokenPipeError(errno.EPIPE, "Broken pipe")))
    before = files_in("out")
    with pytest.raises(SystemExit) as ending:
        app(words_of(name))
    assert ending.value.code == 0
    assert all(path.exists() for path in destinations(name))
    assert console.files_at_first == files_in("out")
    assert (files_in("out") != before) == (name in WRITERS)


@contextmanager
def no_room():
    """The system itself refuses every byte, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", WRITERS)
def test_a_disk_with_no_room_is_found_first(desk, name):
    assert re.search("larger than this disk|is full", refused_before_the_work(name, no_room()))


@contextmanager
def read_only(*paths):
    """Root may write anywhere, so it acts as another user meanwhile."""
    user, modes = os.geteuid(), {path: path.stat().st_mode for path in paths}
    for path in Path().rglob("*"):
        os.chown(path, user or NOBODY, -1)
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_folder_is_found_first(desk, name):
    with no_room():
        invoke(*words_of(name))  # so that it imports what it needs while it may still read Python's own files
    assert "read-only" in refused_before_the_work(name, read_only(Path("out")))


@pytest.mark.parametrize("name", ["tga fit", "nudging estimate", "competition export", "adsorption tell"])
def test_a_file_that_cannot_be_opened_for_writing_is_found_first(desk, name):
    assert invoke(*words_of(name)).exit_code == 0
    assert "open in another program" in refused_before_the_work(name, read_only(destinations(name)[0]))


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in TRANSACTIONS])
def test_a_file_in_place_of_a_folder_and_the_reverse_are_found_first(desk, name):
    for path in destinations(name):
        if path.name not in CHANGED_IN_PLACE:
            path.mkdir() if path.suffix else path.touch()
            assert path.name in refused_before_the_work(name, nullcontext())
            path.rmdir() if path.suffix else path.unlink()


def fill_the_disk_during_the_work(monkeypatch):
    """`out/` takes the one byte of the check, and nothing longer."""
    sync = os.fsync

    def fail_in_out(descriptor):
        status = os.fstat(descriptor)
        if status.st_size > 1 and any(os.path.samestat(status, path.stat()) for path in Path("out").rglob("*")):
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", fail_in_out)


def open_in_excel_during_the_work(monkeypatch):
    replace = Path.replace

    def refuse_in_out(self, target):
        if Path("out").resolve() in Path(target).resolve().parents:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refuse_in_out)


@pytest.mark.parametrize("name", KEEPERS)
@pytest.mark.parametrize(
    ("fault", "words"),
    [(fill_the_disk_during_the_work, "the disk is full"), (open_in_excel_during_the_work, "such as Excel")],
    ids=["full", "excel"],
)
def test_a_finished_result_is_kept_where_the_message_says(desk, monkeypatch, name, fault, words):
    before, arguments = files_in("out"), words_of(name, report=False)
    fault(monkeypatch)
    message = refusal(invoke(*arguments))
    assert words in message
    kept = kept_paths(message)
    for wanted in (Path(word) for word in arguments if word.startswith("out/")):
        assert any(path.name.startswith(wanted.stem) and path.suffix == wanted.suffix for path in kept)
    assert all(files_in(path) if path.is_dir() else path.stat().st_size > 1 for path in kept)
    assert before.items() <= files_in("out").items()
    assert not list(desk.rglob("*.partial"))


@pytest.mark.parametrize("fault", [fill_the_disk_during_the_work, open_in_excel_during_the_work])
@pytest.mark.parametrize("name", ["tga fit", "tga invert", "molecules predict"])
def test_what_is_kept_is_what_would_have_been_written(desk, monkeypatch, name, fault):
    with monkeypatch.context() as patch:
        fault(patch)
        failed = invoke(*words_of(name))
    done = invoke(*words_of(name))
    kept = kept_paths(refusal(failed))
    assert len(kept) == len(destinations(name))
    wanted = destinations(name)[0]
    assert [path.read_bytes() == wanted.read_bytes() for path in kept if path.suffix == wanted.suffix] == [True]
    assert "Wrote out" not in failed.stdout
    assert done.stdout.startswith(failed.stdout)


def test_a_database_that_fills_the_disk_is_finished_by_the_same_command(desk, monkeypatch):
    with monkeypatch.context() as patch:
        fill_the_disk_during_the_work(patch)
        assert re.search("the disk is full.*run the same command", refusal(invoke(*words_of("tga generate"))))
    assert "holds 3 materials" in invoke(*words_of("tga generate")).stdout


def test_with_nowhere_to_keep_a_batch_its_points_are_not_pending(desk, monkeypatch):
    fill_the_disk_during_the_work(monkeypatch)
    monkeypatch.setattr("chemwidgets.cli.outputs._places_of_refuge", lambda: [Path("out")])
    before = files_in("out")
    assert refusal(invoke(*words_of("adsorption ask"))).endswith("could not be kept anywhere else.")
    assert files_in("out") == before
