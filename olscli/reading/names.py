"""Matching the names that users type to the names in a file."""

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
    def __init__(self, columns: Sequence[str], file: str) -> None:
        self.columns, self.file = columns, file
        counts = Counter(columns)
        # A name for every column, so that a repeated one can still be listed and chosen.
        self._aliases = {
            f"{name} (column {at + 1})": at
            for at, name in enumerate(columns)
            if name and counts[name] > 1
        }
        aliases = {at: alias for alias, at in self._aliases.items()}
        self.unique = [aliases.get(at, name) for at, name in enumerate(columns) if name]
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(columns):
            if name:
                self._positions.setdefault(folded(name), []).append(position)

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

        named = [column for column in self.columns if column]
        close = get_close_matches(folded(name), list(self._positions), cutoff=0.6)
        if close:
            return f"Did you mean {listed(self.columns[self._positions[c][0]] for c in close)}?"
        numbers = all(column.strip("+-.,0123456789") == "" for column in named)
        hint = " If the file has no header, add --no-header." if numbers else ""
        return f"Its columns are {listed(named, 12)}.{hint}"
