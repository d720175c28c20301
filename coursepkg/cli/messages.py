"""What the commands print."""

import contextlib
from collections.abc import Iterator

import typer


def print_sanitized(text: str, *, err: bool = False) -> None:
    """Print a line that may hold a student's name, which must not steer the terminal."""
    typer.echo("".join(c if c.isprintable() else "?" for c in text), err=err)


@contextlib.contextmanager
def report_errors(*expected: type[Exception]) -> Iterator[None]:
    """End the command with a message, and no traceback, on a file error or an expected one."""
    try:
        yield
    except expected as error:
        for line in str(error).splitlines():
            print_sanitized(line, err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        path = error.filename2 or error.filename
        is_conflict = isinstance(error, FileExistsError)
        reason = "a file of that name exists" if is_conflict else error.strerror
        print_sanitized(f"Cannot use {path}: {reason}." if path else str(error), err=True)
        raise typer.Exit(1) from None
