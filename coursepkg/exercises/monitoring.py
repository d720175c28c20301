"""Watching an answer while it runs, through `sys.monitoring`: its time, and what it calls."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FrameType
from typing import Any

POLL_SECONDS = 0.02
IDLE_WEIGHT = 0.25  # of the time that an answer spends asleep, or waiting for a busy processor
_LIBRARIES = {"coursepkg", "numpy", "scipy", "sklearn", "torch", "ipykernel", "zmq"}


class AnswerTimeout(BaseException):
    """An answer ran for too long. No `except` clause in the answer can suppress this."""


def enter_answer(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function`. This frame marks, on the stack, where the answer begins."""
    return function(*arguments)


def is_learners_frame(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__", "")).partition(".")[0]
    return package not in _LIBRARIES and package not in sys.stdlib_module_names


def list_answer_frames(frame: FrameType | None) -> list[FrameType]:
    """Return the frames from this one up to `enter_answer`, or none if it is outside an answer."""
    frames = []
    while frame is not None and frame.f_code is not enter_answer.__code__:
        frames.append(frame)
        frame = frame.f_back
    return [] if frame is None else frames


@contextlib.contextmanager
def watch_calls(codes: Iterable[CodeType], on_call: Callable[[FrameType], None]) -> Iterator[None]:
    """Call `on_call` with the new frame whenever one of `codes` starts."""
    codes, start = list(codes), sys.monitoring.events.PY_START
    with _reserve_tool() as tool:
        sys.monitoring.register_callback(tool, start, lambda *_: on_call(sys._getframe(1)))
        for code in codes:
            sys.monitoring.set_local_events(tool, code, start)
        yield


@contextlib.contextmanager
def limit_time(seconds: float) -> Iterator[None]:
    """Raise `AnswerTimeout` once answers have run for this long, not counting imports.

    After a timeout or an interrupt, every further line of the answer raises again, so that even
    a loop around a bare `except` ends.
    """
    thread_id, events = threading.get_ident(), sys.monitoring.events
    is_finished, errors = threading.Event(), list[BaseException]()

    def raise_in_answer(*_: object) -> None:
        if threading.get_ident() == thread_id and list_answer_frames(sys._getframe(1)):
            raise errors[0]

    def abort_answer(error: BaseException) -> None:
        errors.insert(0, error)
        sys.monitoring.set_events(tool, events.LINE | events.JUMP)

    def measure_time() -> None:
        elapsed, wall, cpu = 0.0, time.monotonic(), time.process_time()
        while not is_finished.wait(POLL_SECONDS) and not errors:
            wall_step, cpu_step = (
                -wall + (wall := time.monotonic()),
                -cpu + (cpu := time.process_time()),
            )
            frames = list_answer_frames(sys._current_frames().get(thread_id))
            if frames and not any("importlib._bootstrap" in f.f_code.co_filename for f in frames):
                elapsed += max(min(cpu_step, wall_step), IDLE_WEIGHT * wall_step)
                if elapsed > seconds:
                    abort_answer(AnswerTimeout())

    def handle_interrupt(*_: object) -> None:
        abort_answer(KeyboardInterrupt())
        raise errors[0]

    with _reserve_tool() as tool, _handle_sigint(handle_interrupt):
        for event in (events.LINE, events.JUMP):
            sys.monitoring.register_callback(tool, event, raise_in_answer)
        (timer := threading.Thread(target=measure_time, daemon=True)).start()
        try:
            yield
        finally:
            is_finished.set()
            timer.join()


@contextlib.contextmanager
def _reserve_tool() -> Iterator[int]:
    # Debuggers, coverage and profilers have the identifiers 0 to 2 by convention.
    tool = next(tool for tool in (4, 3, 5, 2, 1, 0) if sys.monitoring.get_tool(tool) is None)
    sys.monitoring.use_tool_id(tool, "coursepkg")
    try:
        yield tool
    finally:
        sys.monitoring.free_tool_id(tool)  # which also clears its events and callbacks


@contextlib.contextmanager
def _handle_sigint(handler: Callable[..., None]) -> Iterator[None]:
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
