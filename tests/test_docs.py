import re
import runpy
import shlex
from pathlib import Path

import pytest

REFRESH = runpy.run_path(str(Path(__file__).parent.parent / "docs/refresh.py"))
pages = pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)


def test_the_reference_is_current(root):
    assert (root / "docs/commands.md").read_text("utf-8") == REFRESH["reference"]()


@pages
def test_examples_print_what_is_shown(page):
    text = page.read_text("utf-8")
    assert REFRESH["with_output"](text) == text, "Run python docs/refresh.py"


def test_commands_shown_without_output_run(cli, root):
    text = "".join(page.read_text("utf-8") for page in REFRESH["PAGES"])
    commands = re.findall(r"^olscli (.* sample_data/.*)$", text, re.M)
    assert len(commands) > 5
    for command in commands:
        cli.text(
            *(
                word.replace("sample_data", str(root / "sample_data"))
                for word in shlex.split(command)
            )
        )


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in REFRESH["PAGES"]
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_ci_runs_the_readmes_test_command(root):
    (command,) = re.findall(r"^.*pytest$", (root / "README.md").read_text("utf-8"), re.M)
    script = (root / ".ci/run").read_text().splitlines()
    assert [line for line in script if line in command.split(" && ")] == command.split(" && ")


def test_the_python_examples_run(cli, root):
    text = (root / "docs/python.md").read_text("utf-8")
    code = "".join(re.findall(r"(?s)```python\n(.*?)```", text))
    exec(code.replace("sample_data", str(root / "sample_data")), found := {})
    assert list(found["slopes"]) == ["east", "north", "south", "west"]
    assert "\\toprule" in Path("table.tex").read_text()
