"""The fork server: it imports once, then forks a confined process for each submission.

It never reads a submission or an input, so a child finds no trace of either in its memory.
"""

import gc
import importlib
import json
import os
import signal
import socket
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

from coursepkg.teaching.grading.sandbox import confine, runner

PRELOADED = ("numpy.random", "scipy.linalg", "scipy.special", "matplotlib.pyplot")


def main(control: socket.socket) -> None:
    """Fork at each message, and kill that child at the next byte or when the grader has gone."""
    for module in PRELOADED:
        importlib.import_module(module)
    runner.warm_up()
    confine.build_seccomp_filter()
    libraries = confine.list_readable_paths()
    gc.freeze()  # a child's collector would otherwise touch, and so copy, every page
    while True:
        message, handles, _, _ = socket.recv_fds(control, 8192, 2)
        if not message:
            return
        if (child := os.fork()) == 0:
            _run_submission(handles, libraries, *json.loads(message))
        for handle in handles:
            os.close(handle)
        try:
            control.send(str(child).encode())
            kill_request = control.recv(1)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        if kill_request:
            control.send(b".")


def _run_submission(
    handles: list[int], libraries: list[Path], scratch: str, memory_mb: int, use_landlock: bool
) -> NoReturn:
    try:
        with open(os.devnull, "rb") as null_device:
            os.dup2(null_device.fileno(), 0)  # closes the control socket
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)  # the rest holds only our own settings
        tempfile.tempdir = scratch
        os.read(handles[0], 1)
        confine.confine_process(Path(scratch), libraries, memory_mb, use_landlock)
        runner.serve(os.fdopen(handles[0], "rb"), os.fdopen(handles[1], "wb"))
    except BaseException:
        traceback.print_exc()  # seen only if it comes before the submission's code has run
    finally:
        os._exit(1)


if __name__ == "__main__":
    main(socket.socket(fileno=0))
