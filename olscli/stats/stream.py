"""The one seam of the engine: summarise each part of the data, and merge the summaries."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from olscli.stats.arrays import Floats

T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S")


class Parts(Protocol):
    """Items that can be gone through again and again: in memory, on disk or on a cluster."""

    def each(self, run: Callable[[Iterable[Any]], S]) -> Iterable[S]:
        """Apply `run` to every part, perhaps in parallel, and give the results in order."""

    def __iter__(self) -> Iterator[Any]: ...


class InMemory(list[Any]):
    def each(self, run: Callable[[Iterable[Any]], S]) -> Iterable[S]:
        return [run(self)]


class Stream(Generic[T]):
    """A lazy view of some parts. Each fold is one pass."""

    def __init__(self, parts: Parts, view: Callable[[Iterable[Any]], Iterable[T]] = iter) -> None:
        self._parts, self._view = parts, view

    @staticmethod
    def of(*items: U) -> "Stream[U]":
        return Stream(InMemory(items))

    def __iter__(self) -> Iterator[T]:
        return iter(self._view(self._parts))

    def first(self) -> "Stream[T]":
        """The first item of each part."""
        view = self._view
        return Stream(self._parts, lambda items: islice(view(items), 1))

    def map(self, change: Callable[[T], U]) -> "Stream[U]":
        view = self._view
        return Stream(self._parts, lambda items: map(change, view(items)))

    def flat_map(self, change: Callable[[T], Iterable[U]]) -> "Stream[U]":
        view = self._view
        return Stream(self._parts, lambda items: chain.from_iterable(map(change, view(items))))

    def fold(
        self,
        start: Callable[[], S],
        add: Callable[[S, T], object],
        merge: Callable[[S, S], S] = operator.iadd,
    ) -> S:
        """Let `add` update one state for each part, in place, and merge the states."""
        view = self._view

        def run(items: Iterable[Any]) -> S:
            state = start()
            for item in view(items):
                add(state, item)
            return state

        return reduce(merge, self._parts.each(run))

    def folds(
        self, start: Callable[[], list[Any]], add: Callable[[list[Any], T], object]
    ) -> list[Any]:
        """A fold of several states in one pass, each of which merges by +=."""
        return self.fold(start, add, lambda ours, theirs: list(map(operator.iadd, ours, theirs)))

    def totals(
        self, shapes: list[tuple[int, ...]], add: Callable[[list[Floats], T], object]
    ) -> list[Floats]:
        """Let `add` add each item to arrays of these shapes, which start at zero."""
        return self.folds(lambda: [np.zeros(shape) for shape in shapes], add)

    def reduce(self, merge: Callable[[T, T], T]) -> T:
        """Merge the items in order. There must be at least one."""

        def add(state: list[T], item: T) -> None:
            state[:] = [reduce(merge, [*state, item])]

        merged: list[T] = self.fold(list, add)
        return reduce(merge, merged)

    def collect(self) -> list[T]:
        return self.fold(list[T], lambda items, item: items.append(item), list.__add__)
