"""Time olscli beside whichever peers are installed, and check that the answers agree.

    python benchmarks/run.py [SUITE ...] [--only TEXT] [--runs N] [--data FOLDER]

Each time is the median of some runs of the whole process, with olscli and its peers taking turns.
Peak memory comes from wait4, so this script needs Linux or macOS.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jobs import SUITES, Job

HERE = Path(__file__).resolve().parent
OLSCLI = str(Path(sys.executable).with_name("olscli"))
R_PACKAGES = {
    "fixest": "fixest",
    "data.table": "data.table",
    "lm": "stats",
    "simulate": "stats",
    "permute": "stats",
}
PYTHON_MODULES = {
    "statsmodels": "statsmodels",
    "pyfixest": "pyfixest",
    "duckdb": "duckdb",
    "parsing": "polars",
}


@cache
def installed(tool: str) -> bool:
    if tool in PYTHON_MODULES:
        return find_spec(PYTHON_MODULES[tool]) is not None
    if tool in R_PACKAGES:
        command = ["Rscript", "-e", f"library({R_PACKAGES[tool]})"]
        return (
            bool(shutil.which("Rscript"))
            and not subprocess.run(command, capture_output=True).returncode
        )
    return tool == "fit" or bool(shutil.which("gretlcli"))


def olscli_command(job: Job, file: str) -> list[str]:
    if job.command in ("simulate", "describe"):
        return [OLSCLI, job.command, *[file] * (job.command == "describe"), *job.options.split()]
    errors = {"classical": [], "robust": ["--robust"]}.get(job.errors)
    lists = {
        "--treatment" if job.command == "ate" else "--x": job.x,
        "--absorb": job.effects,
        "--by": job.by,
    }
    lists |= {"--cluster": job.errors} if errors is None else {}
    model = [
        word
        for flag, text in lists.items()
        if text != "-"
        for item in text.split(",")
        for word in (flag, item)
    ]
    return [OLSCLI, job.command, file, "--y", job.y, *model, *(errors or []), *job.options.split()]


def peer_command(peer: str, job: Job, file: str, scratch: Path) -> list[str]:
    if peer == "fit":
        return olscli_command(job._replace(command="fit", options=""), file)
    if peer == "gretl":
        script = ["set verbose off", f'open "{file}" --quiet', "ols y const x1"]
        script += ['printf "%.15g %.15g\\n", $coeff[2], $stderr[2]', ""]
        (scratch / "fit.inp").write_text("\n".join(script))
        return ["gretlcli", "--quiet", "--batch", str(scratch / "fit.inp")]
    if peer == "fixest-absorbing":  # Spelling the dummies out would take it 40 GB.
        x, _, category = job.x.rpartition(",")
        peer, job = "fixest", job._replace(x=x, effects=category)
    runner = (
        ["Rscript", HERE / "peers/peer.R"]
        if peer in R_PACKAGES
        else [sys.executable, HERE / "peers/peer.py"]
    )
    return [*map(str, runner), peer, file, job.y, job.x, job.effects, job.errors, job.by]


def timed(command: list[str], feed: Path | None, output: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with output.open("wb") as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        writer = subprocess.Popen(["cat", feed], stdout=subprocess.PIPE) if feed else None
        process = subprocess.Popen(
            command, stdin=writer and writer.stdout, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if writer:
            writer.communicate()
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(command)[:200]} failed:\n{errors.read().decode()[-2000:]}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def answer(job: Job, file: Path, output: Path) -> tuple[float, ...]:
    """olscli's first slope and its standard error."""
    if "--json" not in job.options:
        timed(olscli_command(job._replace(options="--json"), str(file)), None, output)
    # Only the first group is decoded: memory held here would count towards the next child's peak.
    with output.open() as text:
        result = json.JSONDecoder().raw_decode(text.read(1_000_000).lstrip("[ \n"))[0]
    if job.command == "simulate":
        return (result["slope"]["mean_estimate"],)
    found = result["ate"] if job.command == "ate" else result["coefficients"][job.x.split(",")[0]]
    return found["estimate"], found["std_error"]


def numbers_in(output: Path) -> list[float]:
    for line in reversed(output.read_text().splitlines()):
        try:
            if numbers := [float(word) for word in line.split()]:
                return numbers
        except ValueError:
            continue
    sys.exit(f"A peer printed no answer:\n{output.read_text()}")


def run(job: Job, data: Path, runs: int, scratch: Path) -> str:
    subprocess.run([sys.executable, HERE / "datasets.py", job.file, data], check=True)
    file = data / job.file
    source, feed = ("-", file) if job.piped else (str(file), None)
    peers = [peer for peer in job.peers.split() if installed(peer.removesuffix("-absorbing"))]
    commands = {"olscli": olscli_command(job, source)}
    commands |= {peer: peer_command(peer, job, source, scratch) for peer in peers}
    timed(commands["olscli"], feed, scratch / "olscli")  # Fills the page cache.
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    quick = file.is_file() and file.stat().st_size < 1e6 and job.command not in ("simulate", "ate")
    for _ in range(1 if job.once else runs * 5 if quick else runs):
        for name, command in commands.items():
            results[name].append(timed(command, feed, scratch / name))
    if checked := [peer for peer in peers if peer not in ("parsing", "fit")]:
        ours = answer(job, file, scratch / "olscli")
    for peer in checked:
        theirs = numbers_in(scratch / peer)
        if not all(
            math.isclose(a, b, rel_tol=job.tolerance) for a, b in zip(ours, theirs, strict=False)
        ):
            sys.exit(f"{job.name}: olscli gives {ours}, but {peer} gives {theirs}.")
    seconds = {name: statistics.median(s for s, _ in found) for name, found in results.items()}
    peak = {name: max(megabytes for _, megabytes in found) for name, found in results.items()}
    ahead = [
        f"{peer} {seconds[peer]:.2f} s: {seconds[peer] / seconds['olscli']:.1f}×"
        for peer in checked
    ]
    cost = [
        f"{seconds['olscli'] / seconds[peer]:.2f}× {peer}" for peer in peers if peer not in checked
    ]
    return (
        f"| {job.name} | {seconds['olscli']:.2f} s | {peak['olscli']:.0f} MB | {'; '.join(ahead)} "
        f"| {''.join(cost)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} or all")
    parser.add_argument("--only", default="", help="just the jobs whose name holds this text")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=HERE / "data")
    arguments = parser.parse_args()
    arguments.data.mkdir(exist_ok=True)
    suites = list(SUITES) if arguments.suites == ["all"] else arguments.suites or ["headline"]
    with tempfile.TemporaryDirectory() as scratch:
        for suite in suites:
            print(
                f"\n| {suite.title()} | olscli | Peak | Peer's time: olscli's lead | olscli's "
                "cost |"
            )
            print("|---|--:|--:|---|---|")
            for job in SUITES[suite]:
                if arguments.only in job.name:
                    print(
                        run(job, arguments.data.resolve(), arguments.runs, Path(scratch)),
                        flush=True,
                    )


if __name__ == "__main__":
    main()
