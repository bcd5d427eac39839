"""Rewrite what the docs take from olscli itself: the command reference, and the examples' output.

Run it after a change to either. A test fails while the docs are out of date.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import typer

from olscli.cli.commands import build

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    commands = typer.main.get_command(build()).commands
    rows = {
        name: [
            f"| `{' '.join([', '.join(p.opts), p.metavar or '']).strip()}` | {_cell(p.help)}"
            + f" Default: {p.default}." * (p.default not in (None, False))
            + " |"
            for p in command.params
            if p.opts[0].startswith("-")
        ]
        for name, command in commands.items()
    }
    model = [row for row in rows["fit"] if row in rows["check"] and row not in rows["describe"]]
    shared = {"Model options": model, "Input and output options": rows["describe"]}
    lines = [
        "# Commands",
        "",
        "Generated from the application by `python docs/refresh.py`.",
        "",
        "Every command but `simulate` takes its data first: files, a folder, a quoted glob, or "
        "`-` or",
        "nothing for standard input. `olscli --install-completion` sets up shell completion.",
    ]
    for title, options in shared.items():
        lines += ["", f"## {title}", *_table(options)]
    for name, command in commands.items():
        summary, _, rest = command.help.partition("\b")
        examples, _, remark = rest.strip().partition("\n\n")
        taken = [title for title, options in shared.items() if set(options) <= set(rows[name])]
        own = [row for row in rows[name] if not any(row in shared[title] for title in taken)]
        takes = f"It takes the {' and the '.join(taken).lower()}." * bool(taken)
        lines += ["", f"## {name}", "", " ".join(f"{summary} {remark} {takes}".split()), ""]
        lines += ["```", *map(str.strip, examples.splitlines()), "```", *_table(own)]
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    return re.sub(r"[|*]", r"\\\g<0>", text)


def _table(rows: list[str]) -> list[str]:
    return ["", "| Option | Meaning |", "|---|---|", *rows] if rows else []


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), "utf-8")
    for path in PAGES:
        path.write_text(with_output(path.read_text("utf-8")), "utf-8")
