"""Check every estimate and standard error that a peer printed against olscli's JSON.

    python benchmarks/agree.py OLSCLI.json PEER.tsv TOLERANCE

The peer prints a line for each: its group or outcome (or -), term, estimate and error (or NA).
"""

import json
import sys
from pathlib import Path


def estimates(result: dict) -> dict[str, dict]:
    if "events" in result:
        return {"att": result["att"], **result["events"]}
    if "slope" in result:
        return {"slope": {"estimate": result["slope"]["mean_estimate"]}}
    return {"ate": result["ate"]} if "ate" in result else result["coefficients"]


def main(ours: str, theirs: str, tolerance: str) -> None:
    results = json.loads(Path(ours).read_bytes())
    if isinstance(results, list):
        found = {str(next(iter(r.get("group", {}).values()), r["y"])): r for r in results}
    else:
        found = {"-": results}
    lines = [line.split("\t") for line in Path(theirs).read_text().splitlines()]
    if {label for label, *_ in lines} != set(found):
        sys.exit("The peer's groups or outcomes are not olscli's.")
    for label, term, *cells in lines:
        numbers = [float(cell) for cell in cells if cell != "NA"]
        own = estimates(found[label])[term]
        for key, value in zip(("estimate", "std_error"), numbers, strict=False):
            # An estimate near zero is judged against its error, and an error against itself.
            scale = max(map(abs, numbers)) if key == "estimate" else value
            if not abs(own[key] - value) <= float(tolerance) * scale:
                sys.exit(f"{label} {term}: the {key} is {own[key]}, and the peer's {value}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
