"""Making an assignment's directory: a handout for the students, and the settings to keep."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import nbformat

from coursepkg import files
from coursepkg.exercises import bank
from coursepkg.exercises.saved.program import Program
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.assignment import PRIVATE, SETTINGS, Assignment, format_toml
from coursepkg.teaching.grading.handout import Handout
from coursepkg.teaching.grading.private import load_private
from coursepkg.teaching.lessons import exercise_name, lesson_paths


def release_assignment(
    items: Sequence[str],
    out: Path,
    *,
    private: Path | None = None,
    points: float = 1,
    question_points: float = 1,
) -> Assignment:
    """Release whole lessons (by number or file), exercises (by name) and a file of private ones.

    Written questions that are worth no points are left out.
    """
    name = out.resolve().name
    notebook = out / "handout" / f"{name}.ipynb"
    copied = private and private.resolve() != (out / PRIVATE).resolve()
    for path in [out / SETTINGS, notebook, *([out / PRIVATE] if copied else [])]:
        if path.exists():
            raise GradingError(f"{path} exists, and may be in use. Choose another --out.")

    lessons = {path.name[:2]: path for path in lesson_paths()}
    lessons |= _find_edited_lessons(items)
    whole, single = _resolve_items(items, lessons)
    single |= _list_prerequisites(
        [*single, *(e.name for n in whole for e in bank.group_by_lesson()[n])]
    )
    handout, private_exercises = Handout(), load_private(private) if private else []
    private_names = {
        exercise.name for exercise in private_exercises
    }  # these replace the course's of the same name
    for number, path in lessons.items():
        names = {exercise.name for exercise in bank.group_by_lesson().get(number, ())}
        selected = (names if number in whole else names & single) - private_names
        if number in whole or selected:
            handout.add_lesson(path, selected, questions=number in whole and question_points > 0)
    exercises = {name: bank.find_exercise(name) for name in handout.exercises}
    if private:
        handout.add_private(private_exercises)
        exercises |= {exercise.name: exercise for exercise in private_exercises}
    if not exercises:
        raise GradingError("Name a lesson or an exercise to release, as in `release 01 sigmoid`.")

    item_points = dict.fromkeys(exercises, points) | dict.fromkeys(
        handout.questions, question_points
    )
    assignment = Assignment(name, secrets.token_hex(16), exercises, handout.questions, item_points)
    files.write_atomically(notebook, [handout.to_json(name)])
    if private and copied:
        (out / PRIVATE).write_bytes(private.read_bytes())
    files.write_atomically(out / SETTINGS, (f"{line}\n" for line in format_toml(assignment)))
    return assignment


def _find_edited_lessons(items: Sequence[str]) -> dict[str, Path]:
    """Return the items that are notebook files, under the number of the lesson that each edits."""
    paths = {}
    for path in (Path(item) for item in items if item.endswith(".ipynb") and Path(item).is_file()):
        if path.name[:2] not in bank.group_by_lesson():
            raise GradingError(
                f"The name of {path} must start with the number of the lesson that it edits."
            )
        try:
            cells = nbformat.read(path, as_version=4).cells
            names = {name: cell for cell in cells if (name := exercise_name(cell))}
        except Exception as error:
            raise GradingError(f"{path} cannot be read as a lesson: {error!r}") from error
        for name, cell in names.items():
            if name not in {e.name for e in bank.group_by_lesson()[path.name[:2]]}:
                raise GradingError(
                    f"`{name}` in {path} is no exercise of that lesson. Use --private."
                )
            if Program([("code", cell.source)]).list_candidates(name):
                raise GradingError(f"{path} has an answer to `{name}`, which would be handed out.")
        paths[path.name[:2]] = path
    return paths


def _list_prerequisites(names: list[str]) -> set[str]:
    for name in names:  # which grows during the loop
        names += [other for other in bank.find_exercise(name).requires if other not in names]
    return set(names)


def _resolve_items(items: Sequence[str], lessons: dict[str, Path]) -> tuple[set[str], set[str]]:
    whole, single = set(), set()
    for item in items:
        if Path(item).name[:1].isdigit():
            number = Path(item).stem.partition("_")[0].zfill(2)
            if number not in lessons:
                raise GradingError(f"There is no lesson {item}. They are {', '.join(lessons)}.")
            whole.add(number)
        else:
            try:
                single.add(bank.find_exercise(item).name)
            except LookupError as error:
                raise GradingError(str(error)) from None
    return whole, single
