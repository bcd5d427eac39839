"""Many groups' results held as columns, so that a table or a file needs no object for each.

A column is an array or a list, with a value for each group. Columns nest as the JSON does: a dict,
a tuple or a record of columns is a column of dicts, tuples or records.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar, overload

from msgspec import Struct
from msgspec.structs import astuple

from olscli.results import Note, Result, Shown, distinct_notes
from olscli.results.fit import Failure

R = TypeVar("R", bound=Result)

_BATCH = 2_000  # groups that become objects at once


class Same(NamedTuple):
    """A column with one value for all."""

    value: Any


class Some(NamedTuple):
    """A column that only some groups have. For the others it is None, and a dict leaves it out."""

    values: Any
    present: Any


class Groups(Sequence[R | Failure], Shown):
    """A result for each --by group, made when it is asked for."""

    def __init__(self, kind: type[R], fields: dict[str, Any], failures: Mapping[int, str]) -> None:
        self.kind, self.fields, self.failures = kind, fields, failures

    def __len__(self) -> int:
        return len(self.fields["n"])

    def __iter__(self) -> Iterator[R | Failure]:
        starts = range(0, len(self), _BATCH)
        return chain.from_iterable(self[start : start + _BATCH] for start in starts)

    @overload
    def __getitem__(self, index: int) -> R | Failure: ...
    @overload
    def __getitem__(self, index: slice) -> list[R | Failure]: ...
    def __getitem__(self, index: int | slice) -> R | Failure | list[R | Failure]:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self[chosen : chosen + 1][0]
        assert isinstance(index, slice)
        return [
            Failure.of(row, self.failures[at]) if at in self.failures else self.kind(**row)
            for at, row in zip(chosen, listed(self.fields, len(self), index), strict=True)
        ]

    def __repr__(self) -> str:
        return f"<the results of {len(self):,} groups>"

    @property
    def notes(self) -> list[Note]:
        return distinct_notes(chain.from_iterable(filter(None, column(self, "notes"))))


def listed(found: Any, size: int, rows: slice = slice(None)) -> list[Any]:
    """Some rows of a column, as plain values."""
    if found is None or isinstance(found, Same):
        return [found and found.value] * len(range(size)[rows])
    if isinstance(found, Some):
        pairs = zip(listed(found.values, size, rows), found.present[rows].tolist(), strict=True)
        return [value if present else None for value, present in pairs]
    if isinstance(found, dict):
        each = listed(tuple(found.values()), size, rows)
        if any(isinstance(part, Some) for part in found.values()):
            return [
                {k: v for k, v in zip(found, row, strict=True) if v is not None} for row in each
            ]
        return [dict(zip(found, row, strict=True)) for row in each]
    if isinstance(found, Struct):
        return list(map(type(found), *(listed(part, size, rows) for part in astuple(found))))
    if isinstance(found, tuple):
        return list(zip(*(listed(part, size, rows) for part in found), strict=True))
    return found[rows] if isinstance(found, list) else found[rows].tolist()


def taken(found: Any, index: Any) -> Any:
    """A column with each of its arrays indexed, and still a column."""
    if found is None or isinstance(found, Same):
        return found
    if isinstance(found, dict):
        return {key: taken(part, index) for key, part in found.items()}
    if isinstance(found, Struct | Some):
        parts = astuple(found) if isinstance(found, Struct) else found
        return type(found)(*(taken(part, index) for part in parts))
    if isinstance(found, tuple):
        return tuple(taken(part, index) for part in found)
    return [found[at] for at in index] if isinstance(found, list) else found[index]


def column(results: Sequence[Any], *path: str) -> list[Any]:
    """What each result has at a path of fields and keys, or None."""
    if not isinstance(results, Groups):
        values = list(results)
        for step in path:
            values = [
                v.get(step) if isinstance(v, dict) else getattr(v, step, None) for v in values
            ]
        return values
    if path == ("error",):
        return list(map(results.failures.get, range(len(results))))
    values = _descended(results.fields, path, len(results))
    for at in results.failures if path[0] not in ("group", "n") else ():
        values[at] = None
    return values


def _descended(found: Any, path: Sequence[str], size: int) -> list[Any]:
    if path and isinstance(found, dict | Struct):
        return _descended(column([found], path[0])[0], path[1:], size)
    if path and isinstance(found, Some):
        return listed(Some(_descended(found.values, path, size), found.present), size)
    return column(listed(found, size), *(path if found is not None else ()))


def keys(results: Sequence[Any], *path: str) -> list[str]:
    """All the keys that the results have at a path, in the order in which they come."""
    if isinstance(results, Groups) and isinstance(found := results.fields.get(path[0]), dict):
        return list(found)
    return list(dict.fromkeys(chain.from_iterable(filter(None, column(results, *path)))))


def keyed(results: Sequence[Any], field: str, key: str) -> list[dict[str, Any]]:
    """Each result's list of records, as a dict by one of their fields. Empty if none has any."""
    lists = column(results, field)
    return (
        [{getattr(item, key): item for item in some or []} for some in lists] if any(lists) else []
    )


def first_fitted(results: Sequence[Any]) -> Any:
    return results[column(results, "error").index(None)]
