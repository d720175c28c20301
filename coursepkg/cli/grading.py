"""The commands for assignments and progress."""

from pathlib import Path
from typing import Annotated

import typer

from coursepkg.cli.messages import print_sanitized, report_errors
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.publishing import PublishingError
lazy from coursepkg.teaching.grading.grade import grade_submissions
lazy from coursepkg.teaching.grading.gradescope import build_autograder
lazy from coursepkg.teaching.grading.private import TEMPLATE
lazy from coursepkg.teaching.grading.release import release_assignment
lazy from coursepkg.teaching.grading.sandbox.launchers import EXPOSED
lazy from coursepkg.teaching.grading.verify import verify_notebook
lazy from coursepkg.teaching.progress import measure_progress
lazy from coursepkg.teaching.workspace.locate import resolve_workspace

AssignmentDirectory = Annotated[
    Path, typer.Argument(metavar="ASSIGNMENT", help="The directory from `release`.")
]
Unconfined = Annotated[
    bool, typer.Option("--unconfined", help="Run submissions with all your rights. Unsafe.")
]


def register(app: typer.Typer) -> None:
    for command in (progress, verify, release, template, grade, gradescope):
        app.command()(command)


def progress(
    directory: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Default: my-course, or else here.")
    ] = None,
) -> None:
    """Show which exercises pass in your saved notebooks."""
    workspace = resolve_workspace(directory)
    if directory is None and not workspace.is_dir():
        workspace = Path()
    passed = total = 0
    with report_errors(GradingError):
        for report in measure_progress(workspace):
            passed, total = passed + len(report.passed), total + report.total
            print_sanitized(f"{report.notebook:<36} {len(report.passed):>2} of {report.total:>2}")
            for note in report.notes:
                print_sanitized(f"    {note}")
            if report.passed or report.failing:
                groups = {"passed": report.passed, "not yet": report.failing, "to do": report.blank}
                for label, names in groups.items():
                    if names:
                        print_sanitized(f"    {label}: {', '.join(names)}")
    print_sanitized(f"{passed} of {total} exercises pass.")


def verify(notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK")]) -> None:
    """Show what the grader will find in a notebook, before you hand it in."""
    with report_errors(GradingError):
        for line in verify_notebook(notebook):
            print_sanitized(line)


def release(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The assignment's new directory.")],
    items: Annotated[
        list[str] | None, typer.Argument(help="Lessons by number or file, exercises by name.")
    ] = None,
    private: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own exercises; see `template`.")
    ] = None,
    points: Annotated[float, typer.Option(min=0, max=1e4, help="For each exercise.")] = 1,
    question_points: Annotated[
        float, typer.Option(min=0, max=1e4, help="For each written question; 0 leaves them out.")
    ] = 1,
) -> None:
    """Make an assignment: a notebook to hand out, and assignment.toml to keep."""
    with report_errors(GradingError, PublishingError):
        assignment = release_assignment(
            items or [], out, private=private, points=points, question_points=question_points
        )
    print_sanitized(
        f"Exercises: {len(assignment.exercises)}. Written questions: {len(assignment.questions)}. "
        f"Points: {assignment.max_score:g}."
    )
    print_sanitized(f"Hand out {out / 'handout' / assignment.name}.ipynb")
    print_sanitized(f"Keep the rest to yourself. The points are in {out / 'assignment.toml'}")
    print_sanitized(
        "The course's own solutions are public. For work that counts, add --private exercises."
    )


def template(path: Annotated[Path, typer.Argument(metavar="FILE")] = Path("private.py")) -> None:
    """Write a file of three worked private exercises, to turn into your own."""
    with report_errors(GradingError), path.open("xb") as file:
        file.write(TEMPLATE.read_bytes())
    print_sanitized(f"Edit {path}, then pass it to `release` with --private.")


def grade(
    directory: AssignmentDirectory,
    submissions: Annotated[Path, typer.Argument(help="A directory, a zip or one notebook.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")],
    gradebook: Annotated[
        Path | None, typer.Option(metavar="CSV", help="An export from Canvas or Moodle to fill in.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The gradebook's column to fill.")] = None,
    scale: Annotated[bool, typer.Option("--scale", help="Scale to the column's maximum.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
    regrade: Annotated[
        bool, typer.Option("--regrade", help="Run unchanged submissions again too.")
    ] = False,
    unconfined: Unconfined = False,
) -> None:
    """Grade submissions: grades.csv, a feedback page for each student, and a class report.

    Run it again after editing points or marks.csv. Your own marks are kept, and so are the
    stored marks of unchanged submissions, unless you add --regrade.
    """
    _warn_if_unconfined(unconfined)
    with report_errors(GradingError):
        summary = grade_submissions(
            directory,
            submissions,
            out,
            confined=not unconfined,
            jobs=jobs,
            gradebook=gradebook,
            column=column,
            scale=scale,
            regrade=regrade,
        )
    print_sanitized(
        ", ".join(f"{status}: {count}" for status, count in summary.statuses.most_common())
    )
    print_sanitized(
        f"The marks are in {out / 'grades.csv'}, and the class report is {out / 'report.html'}"
    )
    if summary.changes:
        print_sanitized("These marks changed:")
    for line in summary.changes:
        print_sanitized(f"    {line}")
    if summary.backup:
        print_sanitized(
            f"Your edited grades.csv is now {summary.backup}. Overrides go in marks.csv."
        )
    if gradebook:
        print_sanitized(
            f"Upload {out / 'gradebook.csv'}" + ", which leaves out:" * bool(summary.unmatched)
        )
        for line in summary.unmatched:
            print_sanitized(f"    {line}")
    if summary.is_worksheet:
        print_sanitized(
            "Moodle skips a row that changed after the download. After a "
            "regrade, use a new worksheet."
        )


def gradescope(directory: AssignmentDirectory, unconfined: Unconfined = False) -> None:
    """Write an assignment's autograder.zip for Gradescope."""
    _warn_if_unconfined(unconfined)
    with report_errors(GradingError):
        print_sanitized(f"Upload {build_autograder(directory, confined=not unconfined)}")


def _warn_if_unconfined(unconfined: bool) -> None:
    if unconfined:
        print_sanitized(EXPOSED, err=True)
