"""Time olscli beside whichever peers are installed, and check that the answers agree.

    python benchmarks/run.py [SUITE ...] [--only TEXT] [--runs N] [--data FOLDER]

Each time is the median of some runs of the whole process, with olscli and its peers taking turns.
Peak memory comes from wait4, so this script needs Linux or macOS.
"""

import argparse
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
    "duckdb": "duckdb",
}
# What olscli is measured against without an answer to compare.
FLOORS = ("fit", "parsing", "importing")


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
    return True


def olscli_command(job: Job, file: str) -> list[str]:
    if job.command == "python":
        script = "import olscli, sys; sys.stdout.buffer.write(olscli.fit(*sys.argv[1:]).to_json())"
        return [sys.executable, "-c", script, file, job.formula]
    clusters = [word for name in job.errors.split(",") for word in ("--cluster", name)]
    errors = {"classical": [], "robust": ["--robust"]}.get(job.errors, clusters)
    words = [*[file] * (job.command != "simulate"), *filter(None, [job.formula]), *errors]
    words += ["--by", job.by] * (job.by != "-")
    return [OLSCLI, job.command, *words, *job.options.split(), *job.output.split()]


def peer_command(peer: str, job: Job, file: str) -> list[str]:
    if peer == "fit":
        plain = job._replace(command="fit", formula=job.plain or job.formula, options="", output="")
        return olscli_command(plain, file)
    in_r = peer in R_PACKAGES
    runner = (
        ["Rscript", HERE / "peers/peer.R"] if in_r else [sys.executable, HERE / "peers/peer.py"]
    )
    return [*map(str, runner), peer, file, job.theirs or job.formula, job.errors, job.by]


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


def run(job: Job, data: Path, runs: int, scratch: Path) -> str:
    subprocess.run([sys.executable, HERE / "datasets.py", job.file, data], check=True)
    file = data / job.file
    source, feed = ("-", file) if job.piped else (str(file), None)
    peers = [peer for peer in job.peers.split() if installed(peer)]
    commands = {"olscli": olscli_command(job, source)}
    commands |= {peer: peer_command(peer, job, source) for peer in peers}
    timed(commands["olscli"], feed, scratch / "olscli")  # Fills the page cache.
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    quick = file.is_file() and file.stat().st_size < 1e6 and job.command not in ("simulate", "ate")
    for _ in range(1 if job.once else runs * 5 if quick else runs):
        for name, command in commands.items():
            results[name].append(timed(command, feed, scratch / name))
    checked = [peer for peer in peers if peer not in FLOORS]
    if checked and job.output != "--json":
        timed(olscli_command(job._replace(output="--json"), source), feed, scratch / "olscli")
    for peer in checked:
        # In a process of its own: memory held here would count towards the next child's peak.
        agree = [HERE / "agree.py", scratch / "olscli", scratch / peer, str(job.tolerance)]
        if subprocess.run([sys.executable, *agree]).returncode:
            sys.exit(f"{job.name}: olscli and {peer} disagree.")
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
        f"| {'; '.join(cost)} |"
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
