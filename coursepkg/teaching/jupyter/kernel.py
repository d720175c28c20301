"""An IPython extension that explains the NameError of a lesson that was reopened midway."""

import os
from pathlib import Path

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.display import Markdown, display

from coursepkg.teaching.lessons import LESSON_PATTERN

ADVICE = (
    "**This kernel has not run the lesson's first cell**, so the lesson's names are not defined. "
    "Click **Resume** in the toolbar, which runs every cell above the selected one."
)


def load_ipython_extension(shell: InteractiveShell) -> None:
    def explain_name_error(result: ExecutionResult | None) -> None:
        if result and isinstance(result.error_in_exec, NameError) and "check" not in shell.user_ns:
            display(Markdown(ADVICE))

    if Path(os.environ.get("JPY_SESSION_NAME", "")).match(LESSON_PATTERN):
        shell.events.register("post_run_cell", explain_name_error)
