"""Finding the shipped notebooks, and the exercises in them."""

import ast
from pathlib import Path
from typing import Any

LESSON_PATTERN = "[0-9][0-9]_*.ipynb"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_PACKAGE = Path(__file__).parents[1]


def lesson_paths() -> list[Path]:
    """Return the notebooks in order: from inside a wheel, or from beside a checkout's package."""
    directory = _PACKAGE / "notebooks"
    if not directory.is_dir():
        directory = _PACKAGE.parent / "notebooks"
    return sorted(directory.glob(LESSON_PATTERN))


def exercise_name(cell: Any) -> str | None:
    """Return the name that an exercise cell defines, or None for any other cell."""
    if "exercise" not in cell["metadata"].get("tags", ()):
        return None
    body = ast.parse(cell["source"]).body
    return next(node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))


def remove_widget_views(cell: Any) -> None:
    """Leave each widget in the cell's outputs as its still figure, or its text."""
    for output in cell.get("outputs", ()):
        output.get("data", {}).pop(WIDGET_VIEW, None)
