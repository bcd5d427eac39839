"""Rewrite what the docs take from olscli itself: the command reference, and the examples' output.

Run it after a change to either. A test fails while the docs are out of date.
"""

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from olscli import COMMANDS
from olscli.cli.output import OutputOptions
from olscli.commands.data import InputOptions
from olscli.commands.model import ModelOptions
from olscli.options import Option, declared, flag
from olscli.render.shape import ShapeOptions

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHARED = {"model": ModelOptions, "input": InputOptions, "output": OutputOptions}
SHARED |= {"table": ShapeOptions}


def output_of(pipeline: str) -> str:
    """What some piped olscli commands print at 80 columns, notes included."""
    environment = os.environ | {"COLUMNS": "80", "PYTHONIOENCODING": "utf-8"}
    done = None
    for command in pipeline.split(" | olscli "):
        arguments = shlex.split(command.removeprefix("olscli "))
        done = subprocess.run(
            [sys.executable, "-m", "olscli", *arguments],
            input=done.stdout if done else b"",
            capture_output=True,
            cwd=ROOT,
            env=environment,
            check=True,
        )
    assert done
    return (done.stdout + done.stderr).decode().replace("\r\n", "\n")


def with_output(page: str) -> str:
    """Each console block is one command and its output."""
    return re.sub(
        r"(```console\n\$ (.*)\n)(?s:.*?)```", lambda m: f"{m[1]}{output_of(m[2])}```", page
    )


def reference() -> str:
    lines = [
        "# Commands",
        "",
        "Generated from the application by `python docs/refresh.py`.",
        "",
        "Every command but `simulate` takes its data first: files, a folder, a quoted glob, or "
        "`-` or",
        "nothing for standard input. `olscli --install-completion` sets up shell completion.",
    ]
    shared: dict[str, dict[str, Option]] = {}
    for title, group in SHARED.items():
        listed = {name for options in shared.values() for name in options}
        shared[title] = {name: o for name, _, o in declared(group) if name not in listed}
    for title, options in shared.items():
        lines += ["", f"## {title.capitalize()} options", *_table(options)]
    for name in COMMANDS:
        command = getattr(import_module(f"olscli.cli.{name}"), name)
        summary, _, rest = command.function.__doc__.partition("\b")
        examples, _, remark = rest.strip().partition("\n\n")
        taken = [
            title for title, options in shared.items() if options.keys() <= command.options.keys()
        ]
        own = {
            n: o for n, o in command.options.items() if all(shared[t].get(n) != o for t in taken)
        }
        takes = f"Shared options: {', '.join(taken)}." * bool(taken)
        lines += ["", f"## {name}", "", " ".join(f"{summary} {remark} {takes}".split()), ""]
        lines += ["```", *map(str.strip, examples.splitlines()), "```", *_table(own)]
    return "\n".join(lines) + "\n"


def _table(options: dict[str, Option]) -> list[str]:
    rows = [
        f"| `{', '.join(filter(None, (flag(name), o.short)))}"
        + f"{f' {o.metavar}' * bool(o.metavar)}` | "
        + re.sub(r"[|*\\]", r"\\\g<0>", o.help)
        + " |"
        for name, o in options.items()
    ]
    return ["", "| Option | Meaning |", "|---|---|", *rows] if rows else []


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), "utf-8")
    for path in PAGES:
        path.write_text(with_output(path.read_text("utf-8")), "utf-8")
