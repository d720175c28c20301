"""The three-way merge of a learner's cells, the edition that they started from, and a new one."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from coursepkg.files import compute_digest
from coursepkg.teaching.workspace.edition import (
    Cell,
    CellRecord,
    Edition,
    compute_cell_digest,
    get_slide_type,
    get_tags,
    match_cells,
    summarize_edition,
)

CHANGED_HEADING = "**Your version from the previous edition.** The cell above replaces it."
REMOVED_HEADING = "**Your version from the previous edition.** The new edition drops this cell."
ANSWER, ADDED, EDITED, CONFLICT = "answer", "added cell", "edited cell", "conflict"


def merge_cells(
    base: Edition, own_cells: Sequence[Cell], new_cells: Sequence[Cell]
) -> tuple[list[Cell], Counter[str]]:
    """Return the new edition with the learner's work in it, and a count of each kind of work."""
    new = summarize_edition(new_cells)
    new_indices = {_get_key(record): index for index, record in enumerate(new)}
    matches = match_cells(base, own_cells)
    targets = {i: new_indices[k] for i, r in matches.items() if (k := _get_key(r)) in new_indices}

    merged = [[cell] for cell in new_cells]
    for record in set(base) - set(matches.values()):
        index = new_indices.get(_get_key(record), -1)
        # Deleted code comes back, because new cells may depend on it. Deleted prose does not.
        if new[index].digest == record.digest and new_cells[index]["cell_type"] != "code":
            merged[index] = []

    counts: Counter[str] = Counter()
    unanchored: dict[int, Cell] = {}
    for index, cell in enumerate(own_cells):
        origin, target = matches.get(index), targets.get(index)
        digest = compute_cell_digest(cell["cell_type"], cell["source"])
        is_changed = bool(cell["source"].strip()) and (not origin or digest != origin.digest)
        if origin and target is not None:
            metadata = _merge_metadata(origin, cell, new_cells[target])
            identity = {"id": new[target].id, "metadata": metadata}
            if not is_changed or digest == new[target].digest:
                merged[target] = [new_cells[target] | identity]
            elif origin.exercise or new[target].digest == origin.digest:
                merged[target] = [_tolerate_errors(cell | identity)]
                counts[ANSWER if origin.exercise else EDITED] += 1
            else:
                merged[target].append(_make_inert(cell, CHANGED_HEADING))
                counts[CONFLICT] += 1
        elif is_changed and origin and not origin.exercise:
            unanchored[index] = _make_inert(cell, REMOVED_HEADING)
            counts[CONFLICT] += 1
        elif is_changed:
            unanchored[index] = _tolerate_errors(cell)
            counts[ADDED] += 1

    before, after = _anchor_cells(unanchored, targets)
    cells = after[-1] + [c for i, own in enumerate(merged) for c in before[i] + own + after[i]]
    return _assign_unique_ids(cells, {id(own[0]) for own in merged if own}), counts


def _get_key(record: CellRecord) -> tuple[str, str]:
    """An exercise is identified by its name, and any other cell by its id."""
    return ("exercise", record.exercise) if record.exercise else ("id", record.id)


def _anchor_cells(
    cells: dict[int, Cell], targets: dict[int, int]
) -> tuple[dict[int, list[Cell]], dict[int, list[Cell]]]:
    """Attach each run of cells to its nearest neighbour that is still in the new edition.

    Return the cells to insert before and after each index. The top of the notebook is index -1.
    """
    before: dict[int, list[Cell]] = defaultdict(list)
    after: dict[int, list[Cell]] = defaultdict(list)
    for _, group in itertools.groupby(enumerate(cells), key=lambda pair: pair[1] - pair[0]):
        run = [index for _, index in group]
        previous = max((index for index in targets if index < run[0]), default=-1)
        following = min((index for index in targets if index > run[-1]), default=None)
        if following is not None and following - run[-1] < run[0] - previous:
            before[targets[following]] += [cells[index] for index in run]
        else:
            after[targets.get(previous, -1)] += [cells[index] for index in run]
    return before, after


def _merge_metadata(origin: CellRecord, own_cell: Cell, new_cell: Cell) -> dict[str, object]:
    metadata = own_cell["metadata"] | new_cell["metadata"]
    if get_slide_type(own_cell) not in ("", origin.slide_type):
        metadata["slideshow"] = own_cell["metadata"]["slideshow"]
    metadata["tags"] = sorted(
        {*get_tags(own_cell)} - {*origin.tags.split()} | {*get_tags(new_cell)}
    )
    return {key: value for key, value in metadata.items() if value != []}


def _tolerate_errors(cell: Cell) -> Cell:
    """Tag code so that Run All continues if it uses a name that the new edition has dropped."""
    if cell["cell_type"] != "code":
        return cell
    metadata = cell["metadata"] | {"tags": sorted({*get_tags(cell), "raises-exception"})}
    return {"outputs": [], "execution_count": None, **cell, "metadata": metadata}


def _make_inert(cell: Cell, heading: str) -> Cell:
    """Return a Markdown cell that quotes `cell` under `heading`."""
    text = cell["source"].strip("\n")
    if cell["cell_type"] != "markdown":
        fence = max([*re.findall("`+", text), "``"], key=len) + "`"
        text = f"{fence}python\n{text}\n{fence}"
    quoted = re.sub("^", "> ", f"{heading}\n\n{text}", flags=re.MULTILINE)
    metadata = {"slideshow": {"slide_type": "skip"}, "tags": ["previous-edition"]}
    attachments = {"attachments": cell["attachments"]} if "attachments" in cell else {}
    return {"cell_type": "markdown", "metadata": metadata, "source": quoted, **attachments}


def _assign_unique_ids(cells: list[Cell], edition_cells: set[int]) -> list[Cell]:
    """Give an id to each of the learner's cells whose own is missing or in use."""
    used = {cell["id"] for cell in cells if id(cell) in edition_cells}
    for index, cell in enumerate(cells):
        if id(cell) not in edition_cells:
            if not cell.get("id") or cell["id"] in used:
                cells[index] = cell | {"id": compute_digest(cell["source"], *sorted(used))[:16]}
            used.add(cells[index]["id"])
    return cells
