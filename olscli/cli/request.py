"""Options to a request, refusing those that disagree."""

import codecs
import os
import re
import sys
from collections.abc import Sequence

from olscli.cli.options import InputOptions, ModelOptions, OutputOptions, Texts
from olscli.cli.output import TEXT_FORMATS, Output, choose
from olscli.errors import UsageError
from olscli.phrases import quoted
from olscli.spec import Data, Inference, Reading, Spec


def refuse_if(condition: object, message: str) -> None:
    if condition:
        raise UsageError(message)


def specs_of(options: ModelOptions, by: Texts = None, ordered: bool = False) -> list[Spec]:
    """A spec for each formula, or the one that --y and --x give. `ordered` commands use --time."""
    o = options
    refuse_if(o.formula and (o.y or o.x), "Give the model by -f, or by --y and --x, not both.")
    refuse_if(not (o.formula or o.y), "Name the outcome with --y, or give a formula with -f.")
    for name, given in (("--y", o.y), ("--weights", o.weights)):
        refuse_if(len(given or []) > 1, f"{name} can be given only once.")
    texts = [*(o.y or []), *(o.x or []), *(o.where or []), *(o.weights or []), *(o.absorb or [])]
    texts += [*(o.cluster or []), *(by or []), *([] if o.time is None else [o.time])]
    refuse_if(not all(map(str.strip, texts)), "An option has an empty value. Give it a column.")
    refuse_if(
        o.model == "intercept-only" and (o.x or o.formula or o.absorb),
        "--model intercept-only takes --y alone. Leave out --x, -f and --absorb, or the --model.",
    )
    refuse_if(o.model == "full" and o.y and not o.x, "--model full needs an --x.")
    where = o.where[0] if len(o.where or []) == 1 and o.where else None
    spec = Spec(
        y=o.y[0] if o.y else None,
        x=tuple(o.x or ()),
        log_y=o.log_y,
        log_x=o.log_x,
        intercept={"full": True, "no-intercept": False}.get(o.model or ""),
        where=where or " and ".join(f"({text})" for text in o.where or []) or None,
        weights=o.weights[0] if o.weights else None,
        absorb=tuple(o.absorb or ()),
        references=tuple(o.ref or ()),
        by=tuple(by or ()),
        inference=inference_of(o, ordered),
    )
    return [spec._replace(formula=formula) for formula in o.formula] if o.formula else [spec]


def spec_of(options: ModelOptions, by: Texts = None, ordered: bool = False) -> Spec:
    first, *others = specs_of(options, by, ordered)
    refuse_if(others, "This command takes one formula. To set several side by side, use compare.")
    return first


def inference_of(o: ModelOptions, ordered: bool = False) -> Inference:
    clusters = tuple(o.cluster or ())
    refuse_if(not 0 < o.level < 1, "--level is between 0 and 1, such as 0.95.")
    refuse_if(o.robust and o.se not in (None, "hc1"), f"--robust means --se hc1, not --se {o.se}.")
    refuse_if(len(clusters) > 2, "--cluster can be given once or twice.")
    refuse_if(len(set(clusters)) < len(clusters), "--cluster names the same column twice.")
    refuse_if(
        clusters and o.se not in (None, "hc1"),
        f"--cluster sets the kind of standard error, so it cannot go with --se {o.se}.",
    )
    kind = "cluster" if clusters else "hc1" if o.robust else o.se or "classical"
    refuse_if(o.lags is not None and kind != "hac", "--lags is for Newey-West: add --se hac.")
    refuse_if(o.time and kind != "hac" and not ordered, "--time is for Newey-West: add --se hac.")
    return Inference(kind, clusters, o.lags, o.time, o.level)


def data_of(files: Texts, o: InputOptions, distributed: bool = False) -> Data:
    refuse_if(
        not files and (sys.stdin is None or sys.stdin.isatty()),
        "Name a data file, or pipe one in. To see examples, add --help.",
    )
    refuse_if(o.scheduler and not distributed, "Only fit runs on a cluster. Leave out --scheduler.")
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(o.sep or "", o.sep)
    refuse_if(
        sep is not None and (len(sep.encode()) != 1 or sep in '"\r\n'),
        f"--sep takes one ASCII character, tab or space, not {quoted(sep)}.",
    )
    refuse_if(o.decimal not in (None, ".", ","), "--decimal is . or ,")
    refuse_if(
        o.thousands not in (None, ".", ",", " ", "'"), "--thousands is . or , or ' or a space."
    )
    refuse_if(o.decimal and o.decimal == o.thousands, "--decimal and --thousands must differ.")
    refuse_if(
        o.date_format is not None and "%" not in o.date_format,
        "--date-format uses % codes, as in %d/%m/%Y.",
    )
    try:
        encoding = (
            o.encoding and "".encode(o.encoding) is not None and codecs.lookup(o.encoding).name
        )
    except (LookupError, UnicodeError):
        raise UsageError(
            f"There is no encoding {quoted(o.encoding)}. Try one like cp1250."
        ) from None
    reading = Reading(
        sep, o.decimal, o.thousands, encoding or None, o.skip_rows, not o.no_header,
        tuple(o.na or ()), not o.no_default_na, o.date_format, o.sheet,
        _lines(o.lines), o.spellings,
    )  # fmt: skip
    return Data(tuple(files or ["-"]), reading, o.scheduler)


def _lines(text: str | None) -> tuple[int | None, int | None] | None:
    if text is None:
        return None
    ends = re.fullmatch(r"\s*([1-9][0-9]*)?\s*:\s*([1-9][0-9]*)?\s*", text)
    if not ends or not any(ends.groups()):
        raise UsageError(f"--lines takes FROM:TO, as in 5:120, 5: or :120, not {quoted(text)}.")
    first, last = (int(end) if end else None for end in ends.groups())
    refuse_if(first and last and first > last, f"--lines {text} ends before it starts.")
    return first, last


def output_of(
    o: OutputOptions, inputs: Sequence[str], allowed: Sequence[str] = TEXT_FORMATS
) -> Output:
    asked = [*([o.format.lower()] if o.format else []), *(["json"] if o.json else [])]
    format_, path = choose(asked, o.output, allowed, inputs)
    refuse_if(
        o.digits and format_ not in ("table", "markdown", "latex"),
        f"--digits is for tables; {format_} keeps full precision.",
    )
    return Output(format_, path, o.digits or 4)


def seed_of(given: int | None) -> int:
    """A fresh seed is short, so that it is easy to type again."""
    return int.from_bytes(os.urandom(4)) % 1_000_000 if given is None else given
