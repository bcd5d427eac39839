"""Numbers as people write them."""

import re
from collections.abc import Iterable

import polars as pl

CURRENCIES = "$€£¥₹₩₽₺₪"
_AROUND = CURRENCIES + "% \u00a0\u202f"
_GROUPING = " '\u00a0\u202f\u2009’"
# Its mark could be a decimal one, or stand between thousands. Any other mark can only be one.
TWO_WAYS = r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"
_TELLING = re.compile(rf"(?!{TWO_WAYS})-?[0-9]*([.,])[0-9]+")
_LOOKS = re.compile(
    rf"[-+−({CURRENCIES} ]*[.,]?\d[\d.,{_GROUPING}]*((e[-+]?|d[-+])\d+)?[-){_AROUND}]*"
    "|[-+]?inf(inity)?",
    re.IGNORECASE,
)


def plain(cells: pl.Series, mark: str) -> pl.Series:
    """The cells that need no cleaning; null elsewhere."""
    if mark == ".":
        return cells.cast(pl.Float64, strict=False)
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    points = cells.str.contains(".", literal=True)
    return values.scatter(points.arg_true(), None) if points.any() else values


def parse(cells: pl.Series, mark: str) -> pl.Series:
    """Trimmed cells as numbers with this decimal mark; null where they are not."""
    cells = cells.str.strip_chars(_AROUND)
    values = plain(cells, mark)
    for attempt in (_grouped, _signed):
        if values.null_count() == cells.null_count():
            break
        rest = (values.is_null() & cells.is_not_null()).arg_true()
        values.scatter(rest, attempt(cells.gather(rest), mark))
    return values


def _grouped(cells: pl.Series, mark: str) -> pl.Series:
    separators = ("," if mark == "." else ".") + _GROUPING
    between = f"[{separators}]"
    # Groups of three, or India's groups of two before the last.
    shape = (
        rf"^[-+]?[1-9][0-9]{{0,2}}({between}[0-9]{{2}})*({between}[0-9]{{3}})+([{mark}][0-9]*)?$"
    )
    bare = cells.str.replace_many(list(separators), [""] * len(separators))
    return plain(bare, mark).scatter((~cells.str.contains(shape)).arg_true(), None)


def _signed(cells: pl.Series, mark: str) -> pl.Series:
    """−5, -$5, (5) and 5-, Fortran's 1.5D+02, and digits of full width."""
    cells = cells.str.normalize("NFKC").str.replace_all("[−–]", "-")
    cells = cells.str.replace(r"(\.[0-9]*)[dD]([-+][0-9]+)$", "${1}e${2}")
    cells = cells.str.replace(r"^\((.*)\)$|^([^-]*[0-9][^-]*)-$", "-${1}${2}")
    cells = cells.str.replace(f"^([-+])[{CURRENCIES} ]+", "${1}").str.strip_chars(_AROUND)
    return plain(cells, mark).fill_null(_grouped(cells, mark))


def looks_like_number(cell: str) -> bool:
    """A quick test, for telling rows of data from headings and notes."""
    return _LOOKS.fullmatch(cell) is not None


def may_be_grouped(cells: pl.Series) -> bool:
    """Whether 1.002 stands beside 998, as thousands would and decimals seldom do."""
    return cells.dtype == pl.String and cells.str.contains(r"^\D*[1-9]\d\d\D*$").any()


def obvious_mark(cells: Iterable[str]) -> str | None:
    """A shortcut for ordinary files: the one decimal mark that some plain numbers show."""
    marks = {match[1] for match in map(_TELLING.fullmatch, cells) if match}
    return marks.pop() if len(marks) == 1 else None
