import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from coursepkg.teaching.lessons import lesson_paths

ROOT = Path(__file__).parents[1]


def test_conda_and_pip_require_the_same_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    assert "python" + project["requires-python"] in environment["dependencies"]


def test_importing_the_mathematics_loads_nothing_heavy():
    code = "import sys; from coursepkg import linear, datasets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "pandas", "IPython", "sklearn"} & set(loaded)


@pytest.mark.slow
def test_wheel_holds_the_lessons_and_data(tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    subprocess.run(pip, check=True)

    def run_python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    code = "import coursepkg; coursepkg.datasets.penguins(); print(coursepkg.__file__)"
    assert str(site).encode() in run_python("-c", code)
    run_python("-m", "coursepkg", "start", "mine", "--copy-only")
    copied = sorted(path.name for path in tmp_path.glob("mine/*.ipynb"))
    assert copied == [path.name for path in lesson_paths()]
