"""A compact record of an edition's cells, and finding those cells in a learner's copy."""

import functools
import itertools
import json
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coursepkg.files import compute_digest
from coursepkg.teaching.lessons import exercise_name

RELEASED_DIRECTORY = Path(__file__).with_name("editions")
SKETCH_SIZE = 8
MIN_SIMILARITY = 0.5

Cell = dict[str, Any]


class CellRecord(NamedTuple):
    """What a three-way merge needs of a cell, without its text."""

    id: str
    digest: str
    sketch: str  # the smallest hashes of its word pairs, which recognize it after an edit
    exercise: str
    slide_type: str
    tags: str


Edition = list[CellRecord]


def get_source(cell: Cell) -> str:
    return "".join(cell.get("source") or "")


def get_tags(cell: Cell) -> list[str]:
    return list(cell["metadata"].get("tags", ()))


def get_slide_type(cell: Cell) -> str:
    return str(cell["metadata"].get("slideshow", {}).get("slide_type", ""))


def compute_cell_digest(cell_type: str, source: str) -> str:
    """Hash a cell, ignoring line endings and trailing whitespace."""
    return compute_digest(cell_type, *map(str.rstrip, source.strip().splitlines()))[:12]


def parse_notebook(content: bytes) -> dict[str, Any]:
    """Parse a notebook, filling in any stripped metadata. Raise ValueError if it is damaged."""
    try:
        notebook = json.loads(content)
        cells = [
            {"cell_type": "code", **cell, "source": get_source(cell), **_copy_metadata(cell)}
            for cell in notebook["cells"]
        ]
        return {**notebook, "cells": cells, **_copy_metadata(notebook)}
    except (TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError("It has no list of cells.") from error


def summarize_edition(cells: Sequence[Cell]) -> Edition:
    return [
        CellRecord(
            cell["id"],
            compute_cell_digest(cell["cell_type"], cell["source"]),
            "".join(sorted(_hash_word_pairs(cell["source"]))[:SKETCH_SIZE]),
            exercise_name(cell) or "",
            get_slide_type(cell),
            " ".join(get_tags(cell)),
        )
        for cell in cells
    ]


def format_editions(editions: Mapping[str, Edition]) -> str:
    """Return JSON with one cell per line, under each lesson's file name."""
    return json.dumps(editions, separators=(",", ":")).replace('["', '\n["') + "\n"


def read_editions(path: Path) -> dict[str, Edition]:
    lessons = json.loads(path.read_bytes())
    return {name: [CellRecord(*row) for row in rows] for name, rows in lessons.items()}


@functools.cache
def get_released_editions() -> list[dict[str, Edition]]:
    """Return each release's lessons, oldest first."""
    paths = sorted(RELEASED_DIRECTORY.glob("*.json"), key=lambda p: [*map(int, p.stem.split("."))])
    return list(map(read_editions, paths))


def match_cells(base: Edition, cells: Sequence[Cell]) -> dict[int, CellRecord]:
    """Map the index of each of `cells` that came from `base` to its record.

    Ids decide where they survive. Otherwise an unchanged cell is found by its digest, an answer by
    the name that it defines, and another edited cell by its position and its remaining words.
    """
    indices: dict[CellRecord, int] = {}
    digests = [compute_cell_digest(cell["cell_type"], cell["source"]) for cell in cells]

    def assign_best(score: Callable[[CellRecord, int], float]) -> None:
        for record in base:
            if record not in indices:
                unmatched = sorted(set(range(len(cells))) - set(indices.values()))
                best = max(unmatched, key=lambda index: score(record, index), default=None)
                if best is not None and score(record, best) > 0:
                    indices[record] = best

    @functools.cache
    def get_gap(record: CellRecord) -> range:
        """Return the indices between the record's nearest matched neighbours."""
        position = base.index(record)
        start = next((indices[r] for r in reversed(base[:position]) if r in indices), -1)
        stop = next((indices[r] for r in base[position + 1 :] if r in indices), len(cells))
        return range(start + 1, stop)

    def score_answer(record: CellRecord, index: int) -> float:
        definition = rf"^(?:(?:def|class)\s+{record.exercise}\b|{record.exercise}\s*=)"
        if not record.exercise or not re.search(definition, cells[index]["source"], re.MULTILINE):
            return 0
        return 1 + 2 * (index in get_gap(record)) + _estimate_similarity(record, cells[index])

    def score_edit(record: CellRecord, index: int) -> float:
        similarity = _estimate_similarity(record, cells[index]) if index in get_gap(record) else 0
        return similarity if similarity >= MIN_SIMILARITY else 0

    assign_best(lambda record, index: record.id == cells[index].get("id"))
    assign_best(lambda record, index: record.digest == digests[index])
    assign_best(score_answer)
    assign_best(score_edit)
    return {index: record for record, index in indices.items()}


def _copy_metadata(node: dict[str, Any]) -> dict[str, Any]:
    return {"metadata": dict(node.get("metadata") or {})}


def _hash_word_pairs(source: str) -> set[str]:
    pairs = itertools.pairwise(["", *re.findall(r"\w+", source)])
    return {f"{zlib.crc32(' '.join(pair).encode()) % 2**16:04x}" for pair in pairs}


def _estimate_similarity(record: CellRecord, cell: Cell) -> float:
    """Estimate the fraction of the recorded cell's word pairs that `cell` contains."""
    sample = set(re.findall("....", record.sketch))
    return len(sample & _hash_word_pairs(cell["source"])) / max(1, len(sample))
