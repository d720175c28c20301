"""Starting JupyterLab in a workspace."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path


def run_jupyterlab(directory: Path) -> int:
    """Run the server until the learner stops it, and return its exit code."""
    own_directory = str(Path(__file__).parent)
    search_paths = {
        "PATH": sysconfig.get_path("scripts"),  # for `coursepkg` and `pip` in the terminal
        "JUPYTER_PATH": own_directory,
        "JUPYTER_CONFIG_PATH": own_directory,
    }
    environment = os.environ | {
        name: os.pathsep.join(filter(None, [first, os.environ.get(name)]))
        for name, first in search_paths.items()
    }
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={directory}"]
    os.chdir(directory)
    if os.name == "posix":
        os.execve(sys.executable, command, environment)  # Ctrl+C then goes to JupyterLab alone
    return subprocess.call(command, env=environment)
