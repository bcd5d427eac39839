"""Which cells stand for a missing value."""

import re

import polars as pl

from olscli.phrases import quoted
from olscli.reading.names import folded
from olscli.reading.table import Column
from olscli.spec import Reading

_AMONG_NUMBERS = (
    r"(?i)^(n/?a|n\.a\.|na[nt]|null|none|<na>|\\N|\.{1,3}|\.[a-z]|\?|\*+|#[a-z/0]+[!?]|#n/a|#nv)$"
)


class Missing:
    """Shared by all the files, since one may hold the NAs and another the codes beside them."""

    def __init__(self, reading: Reading) -> None:
        self._given, self._defaults = reading.na, reading.default_na
        self._first_na: dict[str, str] = {}  # by column: its place
        self._code: dict[str, str | None] = {}  # by column: a label, if they are codes

    def tokens(self, name: str) -> list[str]:
        """The user's own marks: TOKEN, or COL=TOKEN for one column."""
        parts = (token.rpartition("=") for token in self._given)
        return [t.strip() for col, _, t in parts if not col or folded(col) == folded(name)]

    def removed(self, name: str, cells: pl.Series, text: bool = False) -> pl.Series:
        """Trimmed cells, with null for missing values. Fewer marks count in `text`."""
        cells = cells.cast(pl.String).str.strip_chars()
        missing = cells == ""
        if tokens := self.tokens(name):
            missing |= cells.is_in(tokens)
        if self._defaults:
            missing |= cells == "NA" if text else cells.str.contains(_AMONG_NUMBERS)
        return cells.scatter(missing.arg_true(), None) if missing.any() else cells

    def doubt(self, column: Column, labels: pl.Series) -> str | None:
        """A complaint if NA has been seen among codes, where it could be North America."""
        name, cells, place = column
        if not self._defaults or "NA" in self.tokens(name):
            return None
        if name not in self._first_na and labels.null_count() > cells.null_count():
            for index in (cells.cast(pl.String).str.strip_chars() == "NA").arg_true()[:1]:
                self._first_na[name] = place(index)
        if name not in self._code and (others := set(labels.drop_nulls()[:1_000])):
            codes = sorted(label for label in others if re.fullmatch("[A-Z]{2,5}", label))
            mostly = len(codes) > 0.7 * len(others) and "YES" not in codes
            self._code[name] = codes[0] if mostly else None
        if name in self._first_na and (code := self._code.get(name)):
            return (
                f"{self._first_na[name]}: NA in column {quoted(name)} could be a code like "
                f"{quoted(code)}, or a missing value. Add --no-default-na to keep it, or --na NA "
                "to leave it out."
            )
        return None
