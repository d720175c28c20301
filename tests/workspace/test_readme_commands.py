import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# JupyterLab's own configuration file, here made to stop the server as soon as it is serving.
STOP_SERVER = """
import os, signal, threading
c.ServerApp.allow_root, c.LabApp.open_browser = True, False
threading.Timer(10, os.kill, [os.getpid(), signal.SIGTERM]).start()
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_commands_work_as_typed_over_an_outdated_environment(tmp_path):
    clone = tmp_path / "mon cours é"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "my-course", "tests"))
    (clone / ".venv/bin").mkdir(parents=True)
    (clone / ".venv/bin/python").symlink_to(shutil.which("false"))  # fails the version check
    for name in ("pyvenv.cfg", "course.installed"):
        (clone / ".venv" / name).touch()
    (tmp_path / "jupyter_server_config.py").write_text(STOP_SERVER)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    script = "".join(block for block in blocks if not re.match("conda|python|make test", block))
    environment = os.environ | {"PATH": os.defpath, "PYTHON": sys._base_executable}
    environment |= dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"], str(tmp_path))
    options = {"cwd": clone, "env": environment, "capture_output": True, "text": True}
    run = subprocess.run(["bash", "-ec", script], stdin=subprocess.DEVNULL, timeout=900, **options)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
    assert "/resume?token=" in run.stderr
    assert "exercises pass" in run.stdout
    assert (clone / "slides/01_linear_regression.html").exists()
