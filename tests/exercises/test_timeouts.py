"""Answers that run too long, or are interrupted."""

import copy
import signal
import sys

import pytest

from coursepkg import check, use
from coursepkg.exercises import bank
from coursepkg.exercises.checker import assess_answer

EXERCISE = copy.replace(bank.find_exercise("relu"), timeout=0.2)
LOOPS = [
    "while True:\n        print(z)",
    "while True: pass",
    "while True:\n        try:\n            while True: z = z + 1\n        "
    "except:\n            pass",
]


@pytest.mark.parametrize("loop", LOOPS)
def test_endless_loop_ends(notebook, loop):
    answer = notebook(f"def relu(z):\n    {loop}")["relu"]
    assert "loop that never ends" in assess_answer(EXERCISE, answer).message


def test_import_time_is_not_counted(notebook, tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text(
        "import time\nend = time.process_time() + 0.6\nwhile time.process_time() < end: pass"
    )
    monkeypatch.syspath_prepend(tmp_path)
    answer = notebook("def relu(z):\n    import slow_library\n    return z * (z > 0)")["relu"]
    assert assess_answer(EXERCISE, answer).passed
    assert sys.modules.pop("slow_library").end


@pytest.mark.parametrize("function", [check, use])
def test_interrupt_propagates_through_bare_except(notebook, function):
    variables = notebook("""
        import signal
        def relu(z):
            try:
                signal.raise_signal(signal.SIGINT)
            except:
                pass
            return z * (z > 0)
    """)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            function(variables["relu"])
    finally:
        signal.signal(signal.SIGINT, previous)
