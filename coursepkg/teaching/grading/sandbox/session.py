"""The grader's end of the connection to a submission's process."""

import contextlib
import math
import os
import pickle
import tempfile
import threading
import time
from collections.abc import Sequence

from coursepkg.exercises.saved.cells import Cell
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.sandbox.launchers import Launcher, Process
from coursepkg.teaching.grading.sandbox.protocol import READY, Reply, Request, read_reply

MAX_SCRATCH_BYTES = 2**26
IMPORT_SECONDS = 120


class ProcessStoppedError(Exception):
    """The process crashed or was killed. The message is the reason, for the student."""


class Session:
    """Sends requests to a notebook's process, and starts another when one is lost.

    `seconds` limits each request, and `deadline`, on the monotonic clock, all of them.
    """

    def __init__(self, launch: Launcher, seconds: float, deadline: float = math.inf) -> None:
        self.launch, self.seconds, self.deadline = launch, seconds, deadline
        self.cells: Sequence[Cell] = ()
        self._process: Process | None = None
        self._prepared: dict[str, Reply] = {}

    def load(self, cells: Sequence[Cell]) -> None:
        """Switch to another notebook. Call `close` first, unless both are one person's."""
        self.cells, self._prepared = cells, {}

    def prepare(self, name: str) -> Reply:
        """Describe an answer and import its modules, which `seconds` does not limit."""
        if name not in self._prepared:
            reply = self._exchange(Request(name), max(self.seconds, IMPORT_SECONDS))
            self._prepared[name] = reply
        return self._prepared[name]

    def send(self, request: Request, min_seconds: float = 0) -> Reply:
        self.prepare(request.name)
        reply = self._exchange(request, max(self.seconds, min_seconds))
        if any(o.failure and "MemoryError" in o.failure.kind for o in reply.outcomes):
            self.close()  # it may still hold the memory that the next answer needs
        return reply

    def close(self) -> None:
        if process := self._process:
            self._process, self._prepared = None, {}
            process.kill()
            self._scratch.cleanup()
            # An unconfined answer's own children can hold the pipes, and closing would then wait.
            threading.Thread(target=_close_pipes, args=[process], daemon=True).start()

    def _start_process(self) -> Process:
        self._scratch = tempfile.TemporaryDirectory(prefix="answer-", ignore_cleanup_errors=True)
        self._process = self.launch(self._scratch.name)
        if self._process.replies.read(1) != READY:
            raise GradingError("The process for the answers did not start, so none was run.")
        return self._process

    def _exchange(self, request: Request, seconds: float) -> Reply:
        """Use a thread, because Windows has no other way to put a timeout on a pipe."""
        if (seconds := min(seconds, self.deadline - time.monotonic())) <= 0:
            raise ProcessStoppedError(
                "The time for the whole submission ran out before it was run."
            )
        process = self._process or self._start_process()
        message = pickle.dumps((None if self._prepared else self.cells, request))
        results: list[Reply | Exception] = []

        def communicate() -> None:
            try:
                process.requests.write(message)
                process.requests.flush()
                results.append(read_reply(process.replies, request))
            except Exception as error:
                results.append(error)

        thread = threading.Thread(target=communicate, daemon=True)
        deadline, reason = time.monotonic() + seconds, ""
        thread.start()
        while not results and not reason:
            thread.join(0.05)
            if self._measure_scratch() + process.measure_unlinked() > MAX_SCRATCH_BYTES:
                reason = f"It wrote more than {MAX_SCRATCH_BYTES >> 20} MB of files."
            elif not results and time.monotonic() > deadline:
                reason = (
                    f"It was still running after {seconds:.3g} s. Is there a loop that never ends?"
                )
        if not reason:
            if isinstance(results[0], Reply):
                return results[0]
            is_crash = isinstance(results[0], EOFError | OSError)
            reason = (
                "It crashed Python, or made it exit."
                if is_crash
                else "Its result was far too large, or could not be read."
            )
        self.close()
        raise ProcessStoppedError(reason)

    def _measure_scratch(self) -> float:
        total, directories = 0, [self._scratch.name]
        try:
            while directories and total <= MAX_SCRATCH_BYTES:
                with (
                    contextlib.suppress(FileNotFoundError),
                    os.scandir(directories.pop()) as entries,
                ):
                    for entry in entries:
                        with contextlib.suppress(FileNotFoundError):
                            total += 4096 + entry.stat().st_size  # an empty file takes room too
                        directories += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except OSError:  # an unreadable directory could hold anything
            return math.inf
        return total


def _close_pipes(process: Process) -> None:
    for stream in (process.requests, process.replies):
        with contextlib.suppress(OSError):
            stream.close()
