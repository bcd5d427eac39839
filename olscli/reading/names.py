"""Matching the names that users type to the names in a file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from olscli.errors import DataError
from olscli.phrases import listed, quoted

# For each text in the model, the sets of column names that would explain it.
Wanted = list[list[list[str]]]


@lru_cache(maxsize=1 << 16)
def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def has_names(cells: Sequence[str], wanted: Wanted) -> bool:
    """Whether a header with these cells would explain every text in the model."""
    names = set(map(folded, cells))
    return all(any(names.issuperset(map(folded, o)) for o in options) for options in wanted)


class Names:
    def __init__(
        self, columns: Sequence[str], file: str, encoding: str | None = None, elsewhere: str = ""
    ) -> None:
        self.columns, self.file, self._encoding = columns, file, encoding
        self._elsewhere = elsewhere
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(columns):
            if name:
                self._positions.setdefault(folded(name), []).append(position)
        for position, name in enumerate(columns):
            if name in ("", str(position + 1)):
                self._positions.setdefault(f"c{position + 1}", [position])
        counts = Counter(columns)
        # A name for every column, so that a repeated or nameless one can be listed and chosen.
        self.distinct = [
            f"c{at + 1}"
            if not name and self._positions[f"c{at + 1}"] == [at]
            else name
            if name and counts[name] == 1
            else f"{name} (column {at + 1})".lstrip()
            for at, name in enumerate(columns)
        ]
        self._aliases = {name: at for at, name in enumerate(self.distinct) if name != columns[at]}
        # Nameless columns at the end are what trailing separators leave.
        last = max((at for at, name in enumerate(columns) if name), default=len(columns))
        self.unique = self.distinct[: last + 1]

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._positions or name in self._aliases

    def position(self, name: str) -> int:
        if name in self._aliases:
            return self._aliases[name]
        alike = self._positions.get(folded(name), [])
        found = [position for position in alike if self.columns[position] == name] or alike
        if len(found) > 1:
            raise DataError(
                f"{self.file} has more than one column named {quoted(name)} (columns "
                f"{found[0] + 1} and {found[1] + 1}). Rename one, or use the name that "
                "olscli describe lists for it."
            )
        if not found:
            raise DataError(f"{self.file} has no column {quoted(name)}. {self._advice(name)}")
        return found[0]

    def _advice(self, name: str) -> str:
        from difflib import get_close_matches

        if advice := self._elsewhere or encoding_advice(name, self.file, self._encoding):
            return f"Its columns are {listed(self.unique, 12)}. {advice}"
        if not any(self.columns):
            return (
                "It has no header that fits its rows, so its columns are "
                f"{listed(self.unique, 12)}. With --no-header they are also 1, 2 and so on."
            )
        if close := get_close_matches(folded(name), list(self._positions), cutoff=0.6):
            return f"Did you mean {listed(self.distinct[self._positions[c][0]] for c in close)}?"
        numbers = name.isdigit() or re.fullmatch("c[0-9]+", name)
        hint = " If the file has no header, add --no-header." if numbers else ""
        return f"Its columns are {listed(self.unique, 12)}.{hint}"


def encoding_advice(text: str, file: str, encoding: str | None) -> str:
    """For a text that was not found, if a wrong guess at the encoding could be why."""
    if text.isascii() or encoding is None or encoding.startswith("utf"):
        return ""
    return f"{file} was read as {encoding}; if that is wrong, name its encoding with --encoding."
