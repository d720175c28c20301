"""Text that displays itself: as Markdown in a notebook, and plainly anywhere else."""

import dis
import sys
from dataclasses import dataclass
from types import FrameType


@dataclass(frozen=True, repr=False)
class Note:
    message: str

    def __repr__(self) -> str:
        return self.message

    def _repr_markdown_(self) -> str:
        return self.message


def display_if_discarded[N: Note](note: N, caller: FrameType) -> N:
    """Display a note that its caller is about to drop: a cell shows only its last value."""
    following = (
        step for step in dis.get_instructions(caller.f_code) if step.offset > caller.f_lasti
    )
    if next(following).opname == "POP_TOP":
        getattr(sys.modules.get("IPython.display"), "display", print)(note)
    return note
