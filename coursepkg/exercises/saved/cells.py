"""Reading a notebook file. Only the cells' text counts: metadata and outputs are ignored."""

import json
from pathlib import Path

lazy import nbformat

MAX_BYTES, MAX_SOURCE, MAX_CELLS = 20 * 2**20, 10**6, 5000

Cell = tuple[str, str]  # its type and its source


class InvalidNotebookError(Exception):
    """A notebook that cannot be graded, with its status and a sentence for the student."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


def read_bytes(path: Path) -> bytes:
    """Read at most one byte more than a notebook may have."""
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def parse_cells(content: bytes) -> list[Cell]:
    if len(content) > MAX_BYTES:
        raise InvalidNotebookError(
            "too large", f"The file is over {MAX_BYTES >> 20} MB. Clear its outputs."
        )
    if not content.strip():
        raise InvalidNotebookError("empty", "The file is empty.")
    try:
        notebook = json.loads(content)
        if "worksheets" in notebook:  # formats 2 and 3
            notebook = nbformat.reads(json.dumps(notebook), as_version=4)
        cells = [
            (str(cell.get("cell_type", "code")), "".join(cell.get("source") or ""))
            for cell in notebook["cells"]
        ]
    except Exception:
        raise InvalidNotebookError(
            "not a notebook", "The file is not a notebook, or is damaged."
        ) from None
    if len(cells) > MAX_CELLS or sum(len(source) for _, source in cells) > MAX_SOURCE:
        limits = f"{MAX_CELLS:,} cells or {MAX_SOURCE:,} characters"
        raise InvalidNotebookError(
            "too large", f"The notebook has more than {limits} of code and text."
        )
    if not any(source.strip() for _, source in cells):
        raise InvalidNotebookError("empty", "The notebook has nothing in it.")
    return cells
