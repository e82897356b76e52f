"""Signals, closed streams and full disks."""

import _thread
import gc
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import click
import numba
import numpy as np
import pytest
from click.testing import CliRunner

from skptg.cli import main
from skptg.cli.group import Commands

resource = pytest.importorskip("resource", reason="Windows has no such signals or limits.")

# A command that writes as the real ones do, without the seconds that their imports take.
WRITER = """
import sys
from skptg._support.atomic import whole_file
from skptg.cli import main
from skptg.cli.messages import is_watched, note, show

@main.command()
def write():
    with whole_file("out.txt") as draft:
        draft.write_text("new")
        note(f"watched: {is_watched()}")
        sys.stdin.read()
        show("result")

main(["write"])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out.txt").write_text("old")


def start(shell='exec "$@"', arguments=("-c", WRITER), **streams):
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
    return subprocess.Popen(["sh", "-c", shell, "sh", sys.executable, *arguments], **streams)


def files():
    return {path.name: path.is_file() and path.read_text() for path in Path().iterdir()}


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_killed_command_leaves_the_old_file_and_no_draft(number):
    with start(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as run:
        run.stderr.readline()
        assert len(files()) == 2
        run.send_signal(number)
        assert run.wait() == -number
        assert run.stderr.read() == b""
    assert files() == {"out.txt": "old"}


def test_ctrl_c_in_compiled_code_gives_no_traceback():
    @numba.njit(nogil=True)
    def busy(n_steps):
        totals = np.zeros(2)
        for step in range(n_steps):
            totals[0] += np.sin(step)
        return totals, totals

    def interrupted():
        busy(1)
        threading.Timer(0.005, _thread.interrupt_main).start()
        while True:
            busy(10**7)

    group = Commands(commands=[click.Command("work", callback=interrupted)])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert "Aborted" in CliRunner().invoke(group, "work", catch_exceptions=False).stderr
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_hangup_is_ignored_under_nohup():
    with start('exec nohup "$@"') as run:
        run.stderr.readline()
        run.send_signal(signal.SIGHUP)
        assert run.communicate()[0] == b"result\n"
    assert files() == {"out.txt": "new"}


@pytest.mark.parametrize("closing", [">&-", "2>&-", ">&- 2>&-"])
def test_files_are_written_without_standard_streams(closing):
    with start(f'exec "$@" {closing}') as run:
        assert run.communicate()[1] in (b"", b"watched: False\n")
    assert (run.returncode, files()) == (0, {"out.txt": "new"})


def test_files_are_written_after_the_reader_has_left():
    reader, writer = os.pipe()
    os.close(reader)
    with start(stdout=writer, stderr=writer) as run:
        os.close(writer)
    assert (run.returncode, files()) == (0, {"out.txt": "new"})


def test_a_full_disk_under_standard_output_is_one_line():
    if not Path("/dev/full").exists():
        pytest.skip("This system has no device that is always full.")
    with start('exec "$@" >/dev/full') as run:
        _, error = run.communicate()[1].decode().splitlines()
    assert "No space left" in error
    assert (run.returncode, files()) == (1, {"out.txt": "old"})


def test_rows_come_from_a_pipe_and_stop_quietly_when_their_reader_leaves():
    with start(arguments=["-m", "skptg", "featurize", "/dev/stdin"]) as run:
        run.stdin.write(b"formula\n" + b"NaCl\n" * 10_000)
        run.stdin.close()
        assert run.stdout.readline().startswith(b"formula,cone mean u1")
        run.stdout.close()
        assert run.stderr.read() == b""


def test_rows_with_nowhere_to_go_are_an_error():
    with start('exec "$@" >&-', ["-m", "skptg", "featurize", "/dev/stdin"]) as run:
        (error,) = run.communicate(b"formula\nNaCl\n")[1].decode().splitlines()
    assert "Standard output is closed. Name a file with --output" in error
    assert run.returncode == 1


@contextmanager
def room_for(n_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "command",
    [
        "featurize in.csv -o a.csv",
        "featurize in.csv -o a.xlsx",
        "featurize in.csv -o a.parquet",
        "compare in.csv -d standard --folds 2 --plot a.pdf",
    ],
)
def test_a_full_disk_is_one_line_that_names_the_file(command):
    Path("in.csv").write_text("formula,target\n" + "".join(f"Fe{n}O,{n}.5\n" for n in range(1, 9)))
    before = files()
    with room_for(300):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
    (error,) = result.stderr.splitlines()
    assert f"too large: '{command.split()[-1]}'" in error
    assert files() == before
    del result
    gc.collect()  # A writer that was left open would complain now.
