"""Two ways to start a submission's process: forked and confined, or plainly on any system."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import coursepkg
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.sandbox import confine

EXPOSED = (
    "Unconfined, a submission can do whatever you can: read and change your files (the assignment, "
    "its private solutions, other submissions and the marks), use the network, fill the memory "
    "and leave programs running."
)
_SETTINGS = {
    "PYTHONPATH": str(Path(coursepkg.__file__).parents[1]),
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "agg",
    "JOBLIB_MULTIPROCESSING": "0",
    "LOKY_MAX_CPU_COUNT": "1",
} | {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


@dataclass(frozen=True)
class Process:
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    measure_unlinked: Callable[[], int] = lambda: 0  # bytes of deleted files that it still maps


Launcher = Callable[[str], Process]  # from a scratch directory
# What keeps a submission from the instructor's files: Landlock, an unprivileged user, or nothing.
Confinement = Literal["landlock", "user", "none"]


def choose_confinement(*secrets: Path) -> Confinement:
    """Return a confinement that keeps submissions from these paths, or raise GradingError."""
    if not (missing := confine.find_missing_feature()):
        for path, library in itertools.product(secrets, confine.list_readable_paths()):
            if path.resolve().is_relative_to(library):
                raise GradingError(f"Submissions can read {library}. Move {path} out of it.")
        return "landlock"
    is_root = not confine.find_missing_feature(needs_landlock=False) and os.geteuid() == 0
    if is_root and all(map(_is_root_only, secrets)):
        return "user"
    raise GradingError(
        f"Submissions cannot be confined here: {missing}. Use the container that docs/grading.md "
        f"describes. {EXPOSED} To accept that, add --unconfined."
    )


def _is_root_only(path: Path) -> bool:
    statuses = [p.stat() for p in [path.resolve(), *path.resolve().parents] if p.is_dir()]
    return any(status.st_uid == 0 and status.st_mode & 0o077 == 0 for status in statuses)


def _make_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"{__package__}.{module}"]


@contextlib.contextmanager
def open_launcher(confinement: Confinement, memory_mb: int = 1024) -> Iterator[Launcher]:
    """For confined processes, start a fork server. It runs one process at a time."""
    if confinement == "none":
        yield _launch_unconfined
        return
    control, server_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with server_end:
        server = subprocess.Popen(
            _make_command("server"),
            stdin=server_end.fileno(),
            env=_SETTINGS,
            cwd="/",
            start_new_session=True,
        )

    def launch(scratch: str) -> Process:
        os.utime(scratch, ns=(0, 0))
        (child_requests, requests), (replies, child_replies) = os.pipe(), os.pipe()
        message = json.dumps([scratch, memory_mb, confinement == "landlock"]).encode()
        socket.send_fds(control, [message], [child_requests, child_replies])
        os.close(child_requests)
        os.close(child_replies)
        if not (pid := control.recv(32)):
            raise GradingError("The server for the answers did not start, so none was run.")
        # The child waits for this byte: once it is not dumpable, only root can open its maps.
        maps = open(f"/proc/{int(pid)}/maps", "rb", buffering=0)  # noqa: SIM115
        os.write(requests, b".")

        def measure_unlinked() -> int:
            if os.stat(scratch).st_mtime_ns == 0:  # nothing was ever created in it
                return 0
            maps.seek(0)
            inodes = {
                line.split()[4]
                for line in maps.readall().splitlines()
                if line.endswith(b" (deleted)") and os.fsencode(os.path.basename(scratch)) in line
            }
            return len(inodes) * confine.MAX_FILE_BYTES

        def kill() -> None:
            maps.close()
            control.send(b".")
            control.recv(1)

        return Process(os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), kill, measure_unlinked)

    with server, control:
        yield launch


def open_learners_launcher() -> contextlib.AbstractContextManager[Launcher]:
    """Confine a learner's own code where that is possible, and run it plainly elsewhere."""
    return open_launcher("none" if confine.find_missing_feature() else "landlock")


def _launch_unconfined(scratch: str) -> Process:
    """Start a new interpreter, with only the variables that Python needs to find its libraries."""
    needed = ("PATH", "HOME", "SYSTEMROOT", "USERPROFILE", "APPDATA")
    environment = {name: os.environ[name] for name in needed if name in os.environ} | _SETTINGS
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        _make_command("runner"), stdin=pipe, stdout=pipe, env=environment, cwd=scratch
    )
    assert child.stdin and child.stdout

    def kill() -> None:
        child.kill()
        child.wait()

    return Process(child.stdin, child.stdout, kill)
