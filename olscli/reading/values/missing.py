"""Which cells stand for a missing value."""

import re

import polars as pl

from olscli.reading.names import folded
from olscli.spec import Reading

# These stand for a missing value in any column but one of text.
MARKS = (
    r"(?i)^(n/?a|n\.a\.|na[nt]|null|none|<na>|\\N|\.{1,3}|\.[a-z]|\?|\*+|#[a-z/0]+[!?]|#n/a|#nv)$"
)
_FEW_CELLS = 500


class Missing:
    def __init__(self, reading: Reading) -> None:
        self._given, self._defaults = reading.na, reading.default_na

    def add(self, name: str, token: str) -> None:
        self._given = (*self._given, f"{name}={token}")

    def tokens(self, name: str) -> list[str]:
        """The user's own marks: TOKEN, or COL=TOKEN for one column."""
        parts = (token.rpartition("=") for token in self._given)
        return [t.strip() for col, _, t in parts if not col or folded(col) == folded(name)]

    def removed(self, name: str, cells: pl.Series, text: bool = False) -> pl.Series:
        """Trimmed cells, with null for missing values. Fewer marks count in `text`."""
        cells = cells.cast(pl.String)
        # Thousands of short columns would spend their time in starting polars' queries.
        if len(cells) <= _FEW_CELLS and not any(
            cell is not None and (cell != cell.strip().rstrip("\0") or self.is_one(name, cell))
            for cell in set(cells.to_list())
        ):
            return cells
        cells = cells.str.strip_chars()
        if cells.str.ends_with("\0").any():  # padding, as C leaves it
            cells = cells.str.strip_chars_end("\0").str.strip_chars()
        missing = cells == ""
        if tokens := self.tokens(name):
            missing |= cells.is_in(tokens)
        if self._defaults:
            missing |= cells == "NA" if text else cells.str.contains(MARKS)
        return cells.scatter(missing.arg_true(), None) if missing.any() else cells

    def is_one(self, name: str, cell: str) -> bool:
        """Whether a cell among numbers is missing."""
        cell = cell.strip()
        return (
            not cell or cell in self.tokens(name) or bool(self._defaults and re.match(MARKS, cell))
        )

    def are_all(self, name: str, cells: pl.Series) -> bool:
        """Most often all are spelt alike, or the first is a value."""
        return self.is_one(name, cells[0]) and (
            (cells == cells[0]).all() or self.removed(name, cells).null_count() == len(cells)
        )
