"""Bringing a workspace to the installed edition, so that an interruption loses nothing."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from coursepkg.files import compute_digest, write_atomically
from coursepkg.teaching.sync import Status, sync_files
from coursepkg.teaching.workspace import edition
from coursepkg.teaching.workspace.edition import Edition
from coursepkg.teaching.workspace.merge import CONFLICT, merge_cells

BASES, BACKUPS = ".coursepkg-cells.json", "backups"
DAMAGED = "kept, but it is not a readable notebook (rename it and run this again for a new copy)"


def update_workspace(directory: Path, lessons: Sequence[Path]) -> Iterator[str]:
    """Copy or merge each lesson into `directory`. Yield a line for each that is not up to date."""
    contents = {path.name: path.read_bytes() for path in lessons}
    statuses = sync_files(contents, directory)
    try:
        bases = edition.read_editions(directory / BASES)
    except FileNotFoundError, ValueError, TypeError, AttributeError:
        bases = {}
    new_bases = dict(bases)
    for name, content in contents.items():
        path, lesson = directory / name, edition.parse_notebook(content)
        message = "" if statuses[name] is Status.CURRENT else statuses[name].value
        if path.read_bytes() != content:
            candidates = [
                known[name] for known in (bases, *edition.get_released_editions()) if name in known
            ]
            message = _upgrade_lesson(path, lesson, candidates)
        if message not in (DAMAGED, Status.FOREIGN.value):
            new_bases[name] = edition.summarize_edition(lesson["cells"])
        if message:
            yield f"{name}: {message}"
    if new_bases != bases:
        write_atomically(directory / BASES, [edition.format_editions(new_bases)])


def _upgrade_lesson(path: Path, lesson: dict[str, Any], candidates: list[Edition]) -> str:
    """Merge the learner's notebook at `path` into `lesson`, and return what was done."""
    content, saved = path.read_bytes(), path.stat()
    try:
        notebook = edition.parse_notebook(content)
    except ValueError:
        return DAMAGED
    current = edition.summarize_edition(lesson["cells"])
    base = _choose_base(notebook, [*candidates, current])
    if not edition.match_cells(base, notebook["cells"]):
        return Status.FOREIGN.value
    if base == current:
        return ""

    cells, counts = merge_cells(base, notebook["cells"], lesson["cells"])
    metadata = lesson["metadata"] | notebook["metadata"] | {"coursepkg": _make_stamp(current)}
    text = json.dumps(lesson | {"cells": cells, "metadata": metadata}, indent=1, ensure_ascii=False)
    date = time.strftime("%Y-%m-%d", time.localtime(saved.st_mtime))
    backup = Path(BACKUPS, f"{path.stem}.{date}.{compute_digest(content)[:8]}.ipynb")
    write_atomically(path.parent / backup, [content])
    write_atomically(path, [text, "\n"], errors="backslashreplace")
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))  # it identifies the last lesson saved

    conflict_count = counts.pop(CONFLICT, 0)
    work = ", ".join(_format_count(count, kind) for kind, count in counts.items())
    message = f"updated to the new edition, with your {work}." if work else "updated."
    if conflict_count:
        message += (
            f" The course also changed {_format_count(conflict_count, 'cell')} that you had "
            'edited: search the lesson for "Your version".'
        )
    return f"{message} The previous file is {backup}"


def _choose_base(notebook: dict[str, Any], candidates: list[Edition]) -> Edition:
    """Return the edition that the notebook names, or else the first that shares most cells."""
    digests = {edition.compute_cell_digest(c["cell_type"], c["source"]) for c in notebook["cells"]}
    return max(
        candidates,
        key=lambda base: (
            notebook["metadata"].get("coursepkg") == _make_stamp(base),
            sum(record.digest in digests for record in base),
        ),
    )


def _make_stamp(base: Edition) -> dict[str, str]:
    return {"edition": compute_digest(json.dumps(base))[:16]}


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
