"""The commands of docs/recipes.md, through a shell."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs/recipes.md").read_text("utf-8")
RECIPES = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, re.M)


def test_the_page_has_recipes():
    assert len(RECIPES) == PAGE.count("\n$ ") > 8


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("command", "output"), RECIPES, ids=range(len(RECIPES)))
def test_a_recipe_prints_what_the_page_shows(root, program, command, output):
    script = f'set -o pipefail; olscli() {{ {shlex.join(program)} "$@"; }}; {command}'
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=root,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, output, "")
