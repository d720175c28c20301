"""Finding the workspace, and where in it the learner stopped."""

from pathlib import Path

from coursepkg.teaching.lessons import LESSON_PATTERN, lesson_paths
from coursepkg.teaching.workspace import edition
from coursepkg.teaching.workspace.update import BASES

DEFAULT_DIRECTORY = Path("my-course")


def resolve_workspace(directory: Path | None) -> Path:
    """Return the workspace that a command means. JupyterLab's terminal starts inside it."""
    here = Path.cwd()
    if (here / BASES).exists() and directory in (None, Path(here.name)):
        return here
    return (directory or DEFAULT_DIRECTORY).expanduser().resolve()


def list_lessons(directory: Path) -> list[Path]:
    """Return the learner's copies of lessons, duplicates included and solved editions not."""
    return [p for p in sorted(directory.glob(LESSON_PATTERN)) if not p.stem.endswith("_solved")]


def find_resume_point(directory: Path) -> tuple[str, str | None]:
    """Return the lesson saved last, and the id of the cell after the last that was changed."""
    shipped = {path.name[:2]: path for path in lesson_paths()}
    for path in sorted(list_lessons(directory), key=lambda p: p.stat().st_mtime, reverse=True):
        original = shipped[path.name[:2]].read_bytes() if path.name[:2] in shipped else None
        if original is None or (content := path.read_bytes()) == original:
            continue
        try:
            cells = edition.parse_notebook(content)["cells"]
        except ValueError:
            continue
        given = {cell["source"] for cell in edition.parse_notebook(original)["cells"]} | {""}
        changed = [index for index, cell in enumerate(cells) if cell["source"] not in given]
        return path.name, cells[min(changed[-1] + 1, len(cells) - 1)].get("id") if changed else None
    return shipped["00"].name, None
