"""An autograder for Gradescope: the zip to upload, and what its `run_autograder` runs."""

import copy
import importlib.metadata
import json
import sys
import sysconfig
import textwrap
import time
import zipfile
from pathlib import Path
from typing import Any

import coursepkg
from coursepkg import files
from coursepkg.exercises.saved.cells import InvalidNotebookError
from coursepkg.teaching.grading import GradingError, submissions
from coursepkg.teaching.grading.assignment import PRIVATE, SETTINGS, load_assignment
from coursepkg.teaching.grading.batch import Grader
from coursepkg.teaching.grading.private import Private
from coursepkg.teaching.grading.records import Record
from coursepkg.teaching.grading.sandbox.launchers import choose_confinement
from coursepkg.teaching.grading.scores import compute_score

# Gradescope's defaults are 768 MB, half a CPU and 10 minutes. The grader and its server need some.
MEMORY_MB, CPU_FRACTION, TOTAL_SECONDS = 384, 0.5, 480
SETUP = Path(__file__).with_name("gradescope_setup.sh")
RUN = """\
#!/usr/bin/env bash
set -euo pipefail
mkdir -p results
chmod 700 source/assignment submission results
PYTHONPATH="$PWD/source" source/python/bin/python -P -m {module} {mode}
"""


def build_autograder(directory: Path, *, confined: bool = True) -> Path:
    """Write the zip into the assignment's directory. It carries this very copy of the package."""
    load_assignment(directory)
    package, target = Path(coursepkg.__file__).parent, directory / "autograder.zip"
    requirements = [
        line for line in importlib.metadata.requires("coursepkg") or () if ";" not in line
    ]
    run = RUN.format(module=__name__, mode="confined" if confined else "unconfined")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in {"setup.sh": SETUP.read_text(), "run_autograder": run}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(entry, script)
        archive.writestr("requirements.txt", "\n".join(requirements))
        archive.writestr("constraints.txt", "\n".join(_list_installed_versions()))
        archive.writestr("conda-packages.txt", f"python={sysconfig.get_python_version()} pip")
        for path in [directory / SETTINGS, *directory.glob(PRIVATE)]:
            archive.write(path, f"assignment/{path.name}")
        for path in sorted(package.rglob("*")):
            inside = path.relative_to(package.parent)
            if path.is_file() and not {"__pycache__", "notebooks"} & set(inside.parts):
                archive.write(path, inside)
    return target


def _list_installed_versions() -> list[str]:
    """Return a pin for each installed library. As constraints, they bind only those required."""
    names = {distribution.name for distribution in importlib.metadata.distributions()}
    versions = {name: importlib.metadata.version(name) for name in names - {None, "pip"}}
    # A local version label, such as +cpu, names a build that the package index does not have.
    return sorted(f"{name}=={version.partition('+')[0]}" for name, version in versions.items())


def compute_results(directory: Path, submission: Path, *, confined: bool) -> dict[str, Any]:
    """Grade the one notebook in a directory, and return the content of results.json."""
    confinement = choose_confinement(directory, submission) if confined else "none"
    assignment = load_assignment(directory)
    memory_mb, seconds = min(assignment.memory_mb, MEMORY_MB), assignment.seconds / CPU_FRACTION
    assignment = copy.replace(assignment, memory_mb=memory_mb, seconds=seconds)
    student = submissions.Student("student")
    with Grader(assignment, set(), confinement) as grader:
        grader.session.deadline = time.monotonic() + TOTAL_SECONDS
        try:
            with submissions.find_submissions(submission) as found:
                submitted = [file for each in found for file in each.files]
                record = grader.mark(student, submissions.Submission(student, submitted).read())
        except InvalidNotebookError as error:
            record = Record(student, "", error.status, error.detail)
    result = compute_score(assignment, record)
    tests = [
        {
            "name": name,
            "score": round(result.points[name] or 0, 4),
            "max_score": assignment.points[name],
            "output": f"{mark.feedback}\n\n{textwrap.dedent(mark.example)}".strip(),
            # Repeated submissions could otherwise probe a private exercise's hidden cases.
            "visibility": "after_published"
            if isinstance(assignment.exercises[name], Private)
            else "visible",
        }
        for name, mark in record.marks.items()
    ]
    return {
        "score": round(result.total or 0, 4),
        "output": " ".join([f"Status: {result.status}.", *result.notes]),
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


if __name__ == "__main__":
    try:
        outcome = compute_results(
            Path("source/assignment"), Path("submission"), confined=sys.argv[1] != "unconfined"
        )
    except GradingError as error:
        sys.exit(str(error))  # no results.json: a failure of the autograder, not a zero
    files.write_atomically(Path("results/results.json"), [json.dumps(outcome, indent=1)])
