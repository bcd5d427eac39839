"""Values that may not mean what they say: codes such as -999, and texts that no row holds."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.errors import DataError
from olscli.phrases import figure, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.table import RowIds
from olscli.results import Note
from olscli.sampling.expressions import Sought
from olscli.sampling.spellings import WAYS_OUT, bare_labels, generated
from olscli.stats.arrays import Floats

_NINES = ["9" * count for count in range(2, 11)]
_CODES = [
    *(f"-{nines}{fraction}" for nines in _NINES for fraction in ("", ".9", ".99", ".999")),
    *(f"-{nines[1:]}{last}" for nines in _NINES for last in "876"),  # as surveys use beside -99
    *("-999.25", "-888", "-8888", "-777", "-7777"),
    *_NINES[1:],
]
# By value, also as a Float32 column holds it.
_SPELLING = {float(kind(float(code))): code for kind in (np.float32, float) for code in _CODES}
_VALUES = np.array(sorted(_SPELLING))


class _Spread(NamedTuple):
    """Of one column: the first row with each code, and the range of the other values."""

    codes: dict[str, int]
    low: float
    high: float


class Doubts:
    def __init__(self) -> None:
        self._spreads: dict[str, _Spread] = {}
        # By subject and text sought: the first row with each label that looks like it.
        self._found: dict[tuple[str, str], dict[str, int]] = {}

    def merge(self, other: "Doubts") -> None:
        """With those of later rows."""
        for name, theirs in other._spreads.items():
            ours = self._spreads.get(name, theirs)
            low, high = min(ours.low, theirs.low), max(ours.high, theirs.high)
            self._spreads[name] = _Spread(theirs.codes | ours.codes, low, high)
        for sought, found in other._found.items():
            self._found[sought] = found | self._found.get(sought, {})

    def see_range(self, name: str, low: float, high: float) -> bool:
        """Whether a column's extremes say all there is to know, as they do unless one is a code."""
        if enough := low not in _SPELLING and high not in _SPELLING:
            self._spreads[name] = _Spread({}, low, high)
        return enough

    def see_numbers(
        self, name: str, values: Floats, ids: RowIds, meant: set[tuple[str, float]]
    ) -> None:
        """`meant` are the columns' values that the user has named, and so knows about."""
        low, high = (float(f.reduce(values, initial=np.nan)) for f in (np.fmin, np.fmax))
        if np.isnan(low) or self.see_range(name, low, high):
            return
        coded = _VALUES.take(np.searchsorted(_VALUES, values), mode="clip") == values
        rows, others = np.flatnonzero(coded), values[~coded]
        found, first = np.unique(values[rows], return_index=True)
        codes = {
            _SPELLING[value]: int(ids[row]) for value, row in zip(found, rows[first], strict=True)
        }
        self._spreads[name] = _Spread(
            {code: row for code, row in codes.items() if (name, float(code)) not in meant},
            float(np.fmin.reduce(others, initial=np.inf)),
            float(np.fmax.reduce(others, initial=-np.inf)),
        )

    def see_texts(self, sought: Mapping[str, Sought], frame: pl.DataFrame, ids: RowIds) -> None:
        for name, (cells, texts) in sought.items():
            labels = frame.select(label=cells).to_series()
            rows = labels.arg_unique()
            held = pl.DataFrame({"label": labels.gather(rows), "row": rows})
            asked = pl.DataFrame({"text": list(texts)})
            held, asked = (t.with_columns(bare=bare_labels(t[:, 0])) for t in (held, asked))
            self._found |= {(name, text): {} for text in texts}
            for text, _, label, row in asked.join(held, "bare").iter_rows():
                self._found[name, text][label] = int(ids[row])

    def settle(self, dataset: Dataset, refuse_codes: bool = True) -> list[Note]:
        """Refuse what is in doubt, and note what is only odd."""
        notes = [
            note
            for name, spread in self._spreads.items()
            if dataset.reading.default_na and spread.codes and spread.low <= spread.high
            for note in _settle_codes(dataset, name, spread, refuse_codes)
        ]
        for (name, text), found in sorted(self._found.items()):
            named = {other for subject, other in self._found if subject == name} if found else ()
            others = sorted((row, label) for label, row in found.items() if label not in named)
            notes += _settle_text(dataset, name, text, text in found, others)
        return notes


def _settle_codes(dataset: Dataset, name: str, spread: _Spread, refuse: bool) -> list[Note]:
    """A negative code is far if no other value is half as low. 999 may be a price or an outlier."""
    codes, low, high = spread
    below = [code for code in codes if float(code) < min(2 * low, 0)]
    above = [code for code in codes if float(code) > 5 * max(high, -low) and low < high]
    if not (far := sorted(below or above, key=lambda code: codes[code])):
        return []
    options = " ".join(f"--na {shlex.quote(f'{name}={code}')}" for code in far)
    message = (
        f"{dataset.place(codes[far[0]])}: {far[0]} in column {quoted(name)} could be a code for a "
        f"missing value, since the other values run from {figure(low)} to {figure(high)}. "
        f"Add {options} to leave it out, or --no-default-na to keep it as a number."
    )
    # Among profits from -40 to 90,000, -99 is not out of place.
    ordinary = low < 0 and all(low - float(code) < (high - low) / 10 for code in below)
    if below and refuse and not ordinary:
        raise DataError(message)
    return [Note(code="missing_code", message=message)]


def _settle_text(
    dataset: Dataset, name: str, text: str, held: bool, others: list[tuple[int, str]]
) -> list[Note]:
    mode = dataset.reading.spellings
    if others and mode is None and not (held and generated(pl.Series([text]))[0]):
        place, label = dataset.place(others[0][0]), quoted(others[0][1])
        if held:
            raise DataError(
                f"{place}: {label} in {quoted(name)} may be another spelling of {quoted(text)}, "
                f"or a label of its own. {WAYS_OUT}"
            )
        raise DataError(
            f"No row has {quoted(text)} in {quoted(name)}, but {place} has {label}. Write that "
            "instead, or add --spellings exact to take the text as typed."
        )
    if held or (others and mode == "merged"):
        return []
    message = f"No row has {quoted(text)} in {quoted(name)}."
    if mode != "exact" and (advice := dataset.encoding_advice(text)):
        raise DataError(f"{message} {advice}")
    return [Note(code="absent_text", message=message)]
