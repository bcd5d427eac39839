import ast
import subprocess
import sys

import pytest

BELOW = {"sampling", "reading", "formula", "stats", "numpy"}
MAY_IMPORT = {
    "cli": {"commands", "questions", "reading", "render", "typer", "rich"},
    "commands": {"questions", "estimation", "sampling", "render", "polars"},
    "questions": {"estimation", "polars", *BELOW},
    "estimation": {"scipy", *BELOW},
    "sampling": {"polars", "pyarrow", *BELOW},
    "reading": {"stats", "numpy", "polars", "pyarrow"},
    "formula": set(),
    "stats": {"numpy", "scipy"},
    "render": {"formula", "rich", "numpy", "polars"},
    "results": {"render"},  # only so that a result can print itself
    "olscli": {"commands", "numpy"},  # the Python interface
}
WATCHED = set(MAY_IMPORT).union(*MAY_IMPORT.values())


def test_imports_run_one_way(root):
    files = [path for path in (root / "olscli").rglob("*.py") if path.stem != "__main__"]
    assert len(files) > 50
    for path in files:
        found = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [a.name for a in node.names]
                )
                found |= {name.removeprefix("olscli.").partition(".")[0] for name in names}
        layer = path.relative_to(root).parent.parts[:2][-1]
        assert found & WATCHED <= MAY_IMPORT[layer] | {layer, "olscli", "results"}, path


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"polars", "numpy"}),
        (["simulate", "--help"], {"polars", "numpy"}),
        (["simulate", "--reps", "9"], {"polars"}),
        (
            ["fit", "sample_data/wages.csv", "--y", "wage"],
            {"dask", "distributed", "scipy", "matplotlib", "pandas"},
        ),
    ],
)
def test_heavy_modules_load_only_when_used(root, arguments, absent):
    script = (
        f"import sys; from olscli.cli.app import run; assert not run({arguments}); "
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, check=True)
    assert not absent & set(done.stdout.decode(errors="replace").splitlines()[-1].split())
