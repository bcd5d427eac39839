"""The data, and the options that say how to read it."""

import codecs
import re
from typing import Annotated, Any, Literal, TypedDict

from olscli.errors import UsageError
from olscli.options import Option, Texts, refuse_if, texts
from olscli.phrases import quoted
from olscli.spec import Data, Reading

# A path or several, a polars or pandas frame, a lazy frame, or a dict of columns.
Source = Any


# fmt: off
class InputOptions(TypedDict, total=False):
    sep: Annotated[str, Option("Input", "CHAR", "The separator: a character, tab or space.")]
    decimal: Annotated[str, Option("Input", "CHAR", "The decimal mark: . or ,")]
    thousands: Annotated[str, Option("Input", "CHAR", "The thousands separator.")]
    na: Annotated[Texts, Option("Input", "TOKEN",
        "Another mark for missing values; COL=TOKEN for one column. Repeatable.")]
    no_default_na: Annotated[bool, Option("Input", None,
        "Only empty cells and --na tokens are missing.")]
    lines: Annotated[str, Option("Input", "FROM:TO",
        "The lines that hold the data. Either end may be left out.")]
    skip_rows: Annotated[int, Option("Input", "N", "Lines above the header.", low=0, high=2**31)]
    no_header: Annotated[bool, Option("Input", None, "Name the columns c1, c2, and so on.")]
    sheet: Annotated[str, Option("Input", "NAME", "The sheet of a spreadsheet.")]
    date_format: Annotated[str, Option("Input", "FORMAT", "How dates are spelt, such as %d/%m/%Y.")]
    spellings: Annotated[Literal["exact", "merged"], Option("Input", "KIND",
        "Keep labels such as Male and male apart (exact), or join them (merged).")]
    encoding: Annotated[str, Option("Input", "NAME",
        "The text encoding, if not UTF-8, UTF-16 or Windows-1252.")]
# fmt: on


def data_of(data: Source, o: InputOptions) -> Data:
    sep, decimal, thousands = o.get("sep"), o.get("decimal"), o.get("thousands")
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep or "", sep)
    refuse_if(
        sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'),
        f"--sep takes one ASCII character, tab or space, not {quoted(sep)}.",
    )
    refuse_if(decimal not in (None, ".", ","), "--decimal is . or ,")
    refuse_if(thousands not in (None, ".", ",", " ", "'"), "--thousands is . or , or ' or a space.")
    refuse_if(decimal and decimal == thousands, "--decimal and --thousands must differ.")
    refuse_if("%" not in o.get("date_format", "%"), "--date-format uses % codes, as in %d/%m/%Y.")
    reading = Reading(
        sep=sep,
        decimal=decimal,
        thousands=thousands,
        encoding=_encoding(o["encoding"]) if "encoding" in o else None,
        skip_rows=o.get("skip_rows"),
        header=not o.get("no_header"),
        na=texts(o, "na"),
        default_na=not o.get("no_default_na"),
        date_format=o.get("date_format"),
        sheet=o.get("sheet"),
        lines=_lines(o["lines"]) if "lines" in o else None,
        spellings=o.get("spellings"),
    )
    sources = tuple(data) if isinstance(data, list | tuple) else (data,)
    refuse_if(not sources, "There is no data: give a path or a data frame.")
    return Data(sources, reading)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UsageError(f"There is no encoding {quoted(name)}. Try one like cp1250.") from None


def _lines(text: str) -> tuple[int | None, int | None]:
    ends = re.fullmatch(r"\s*([1-9][0-9]*)?\s*:\s*([1-9][0-9]*)?\s*", text)
    if not ends or not any(ends.groups()):
        raise UsageError(f"--lines takes FROM:TO, as in 5:120, 5: or :120, not {quoted(text)}.")
    first, last = (int(end) if end else None for end in ends.groups())
    refuse_if(first and last and first > last, f"--lines {text} ends before it starts.")
    return first, last
