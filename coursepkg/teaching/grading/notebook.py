"""A submitted notebook's cells, and the written answers in them."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from coursepkg.exercises.saved.cells import Cell, parse_cells
from coursepkg.teaching.lessons import lesson_paths
from coursepkg.teaching.workspace.edition import compute_cell_digest

MAX_ANSWER = 20_000
# Lesson 00's wrong `column_means`, in each edition.
DEMONSTRATION_DIGESTS = {"33999003dedd"}
# How the handout and the lessons begin the part that follows a question.
_NEXT_PART = re.compile(
    r"\s*(#+ (Lesson|Further|Summary|Before you|\d+ ·)|\*\*(Exercise|Question) \d+\.\*\*|<details)"
)


def read_cells(content: bytes) -> list[Cell]:
    """Return the cells, with a lesson's own wrong answer emptied: the learner did not write it."""
    return [
        (
            kind,
            ""
            if kind == "code" and compute_cell_digest(kind, source) in DEMONSTRATION_DIGESTS
            else source,
        )
        for kind, source in parse_cells(content)
    ]


def format_answer_heading(question: str) -> str:
    return f"**Your answer ({question}):**"


def list_text_lines(cells: Iterable[Cell]) -> set[str]:
    return {line.strip() for _, source in cells for line in source.splitlines()}


@functools.cache
def _read_lesson_lines() -> set[str]:
    return list_text_lines(
        cell for path in lesson_paths() for cell in parse_cells(path.read_bytes())
    )


def extract_written_answers(
    cells: Sequence[Cell], prompts: Mapping[str, str], handout_lines: Collection[str] = ()
) -> tuple[dict[str, str], str]:
    """Return each question's answer, and any text that the student added somewhere else.

    An answer runs from the question's prompt or heading to the next part of the handout.
    """
    if not prompts:
        return {}, ""
    owners = {prompt: name for name, prompt in prompts.items() if prompt}
    headings = {name: rf"\*\*Your answer \({re.escape(name)}\):?(?:\*\*)?" for name in prompts}
    anchor = re.compile("(" + "|".join([*map(re.escape, owners), *headings.values()]) + ")")
    parts: dict[str | None, list[str]] = {name: [] for name in [*prompts, None]}
    current, comments = None, list[str]()
    for kind, source in cells:
        pieces = anchor.split(source)
        if _NEXT_PART.match(pieces[0]):
            current = None
        for index, piece in enumerate(pieces):
            if index % 2:
                current = owners.get(piece) or next(
                    n for n, h in headings.items() if re.match(h, piece)
                )
            elif current is not None:
                parts[current].append(piece.strip())
            else:
                added = (line for line in piece.splitlines() if line.strip() not in handout_lines)
                added = (line for line in added if line.strip() not in _read_lesson_lines())
                if kind == "code":
                    comments += (line.strip() for line in added if "#" in line)
                else:
                    parts[None] += added
    if not all(any(parts[name]) for name in prompts):  # the missing answer may be in a comment
        parts[None] += comments
    texts = {name: "\n\n".join(dict.fromkeys(filter(None, found))) for name, found in parts.items()}
    texts = {
        n: text[:MAX_ANSWER] + " [cut here]" * (len(text) > MAX_ANSWER) for n, text in texts.items()
    }
    return {name: texts[name] for name in prompts}, texts[None]
