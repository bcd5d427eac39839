"""Passes on a Dask cluster. Each worker reads its own part; summaries merge as they do locally."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from olscli import __version__, progress
from olscli.errors import DataError, OlsError, UsageError, import_extra
from olscli.reading.dataset import Dataset
from olscli.reading.formats.columnar import Columnar
from olscli.reading.guesses import Decided
from olscli.reading.names import Wanted
from olscli.reading.reader import Batch, Findings
from olscli.reading.sources import Source
from olscli.sampling.blocks import Block
from olscli.sampling.dictionary import Labels
from olscli.sampling.plan import Plan
from olscli.sampling.sample import (
    Sample,
    Summariser,
    Survey,
    recode,
    sample_of,
    survey,
)
from olscli.sampling.selection import encoded, select
from olscli.spec import Reading
from olscli.stats.arrays import Ints

S = TypeVar("S")

Known = list[tuple[pl.Series, Ints]]  # for each key: all its labels, and the level of each

PART_ROWS = 4_000_000
_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30


class Part(NamedTuple):
    """A file, or a range of a Parquet file's rows."""

    source: Source
    reading: Reading
    wanted: Wanted
    decided: Decided
    rows: range | None

    def open(self) -> Dataset:
        source = copy(self.source)
        try:
            state = source.current_state()
        except DataError:
            raise DataError(
                f"A worker cannot see {source.path}. Every worker needs the files at the same path."
            ) from None
        if state != source.state:
            raise DataError(f"{source.path} is not the same file on a worker, or it has changed.")
        dataset = Dataset([source], self.reading, self.wanted, self.decided, part=True)
        if isinstance(dataset.first.table, Columnar):
            dataset.first.table.part = self.rows
        return dataset


class Cluster:
    def __init__(self, client: Any, dataset: Dataset, plan: Plan) -> None:
        if plan.reads_ahead or plan.watched:
            raise UsageError(
                "Lags, leads, differences and row() join rows that different workers hold. "
                "Leave out --scheduler: one machine matches any number of rows in bounded memory."
            )
        self.client, self.dataset, self.plan = client, dataset, plan
        self.parts = [part for source in dataset.sources for part in _parts(dataset, source)]
        self.labels: Known = []

    def read_sample(self, summarise: Summariser | None) -> Sample:
        surveys, seen, findings = zip(*self._map(_survey, self.plan, summarise), strict=True)
        tables = [
            pl.concat(frames, how="diagonal_relaxed").group_by("label", maintain_order=True).sum()
            for frames in zip(*seen, strict=True)
        ]
        self.dataset.conclude(self.plan.fields, findings)
        self.labels = [(table["label"], np.arange(len(table), dtype=np.int32)) for table in tables]
        sample = sample_of(self.dataset, self.plan, reduce(Survey.merge, surveys), tables, self)
        self.labels = [(v.raw, v.of_code) for v in (*sample.levels, sample.groups) if v]
        return sample

    def each(self, run: Callable[[Iterable[Any]], S]) -> Iterable[S]:
        return self._map(_pass, self.plan, self.labels, run)

    def __iter__(self) -> Iterator[Any]:
        raise UsageError("This needs the rows in order, which a cluster cannot give.")

    def _map(self, function: Callable[..., S], *shared: object) -> Iterator[S]:
        import cloudpickle  # type: ignore[import-untyped]

        progress.begin("Computing on the cluster", len(self.parts))
        # Pickled once here, and opaque to Dask, which would search it for tasks of its own.
        job = self.client.submit(bytes, cloudpickle.dumps((function, shared)), pure=False)
        parts = [cloudpickle.dumps(part) for part in self.parts]
        futures = self.client.map(_work, parts, job=job, pure=False)
        while futures:
            result = self._result(futures.pop(0))
            if isinstance(result, OlsError):
                raise result
            progress.advance(1)
            yield result

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=_WORKER_SECONDS)
            except TimeoutError:
                if not self.client.nthreads():
                    raise OlsError("The cluster has lost all its workers.") from None


@contextmanager
def connect(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise OlsError(
            f"No Dask scheduler answers at {address}. Check the address, as in tcp://HOST:8786, "
            "or start one with: dask scheduler"
        ) from None
    with client:
        _check_workers(client, address)
        try:
            yield client
        except (distributed.KilledWorker, distributed.CancelledError, ConnectionError) as error:
            raise OlsError(f"The cluster failed during the run: {error}") from None


def _check_workers(client: Any, address: str) -> None:
    def version() -> str:  # Local, so that it is sent whole to a worker that lacks olscli.
        try:
            return "olscli " + __import__("olscli").__version__
        except ImportError:
            return "no olscli"

    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        raise OlsError(
            f"The cluster has no workers. Start one with: dask worker {address}"
        ) from None
    for worker, found in client.run(version, on_error="ignore").items():
        if found != f"olscli {__version__}":
            raise OlsError(
                f"The worker at {worker} has {found}, but this is olscli {__version__}. "
                "Install the same version on every worker."
            )


def _parts(dataset: Dataset, source: Source) -> list[Part]:
    if source.state is None:
        raise UsageError(f"Workers cannot read {source.name}. With --scheduler, name files.")
    whole = Part(source, dataset.reading, dataset.wanted, dataset.decided, None)
    if source.open()[1][:4] != b"PAR1" or source.compression:
        return [whole]
    table = dataset.open(source).table
    rows = range((table.rows() or 0) if isinstance(table, Columnar) else 0)
    return [whole._replace(rows=rows[i : i + PART_ROWS]) for i in rows[::PART_ROWS]] or [whole]


def _work(part: bytes, job: bytes) -> Any:
    import pickle

    function, shared = pickle.loads(job)
    try:
        return function(pickle.loads(part).open(), *shared)
    except OlsError as error:  # The data's fault: nothing for the worker's log.
        return error


def _survey(
    dataset: Dataset, plan: Plan, summarise: Summariser | None
) -> tuple[Survey, list[pl.DataFrame], Findings]:
    return *survey(partial(dataset.map, plan.fields), plan, summarise, None), dataset.findings


def _pass(dataset: Dataset, plan: Plan, labels: Known, run: Callable[[Iterable[Block]], S]) -> S:
    dictionaries = [Labels(as_text=known.dtype == pl.String) for known, _ in labels]
    # From this worker's own codes to the levels that the client gave the labels.
    tables = [
        levels[np.argsort(dictionary.encode(known))]
        for dictionary, (known, levels) in zip(dictionaries, labels, strict=True)
    ]

    def block(batch: Batch) -> list[Block]:
        selection = select(plan, batch)
        if not len(selection.block.ids):
            return []
        recode(local := encoded(plan, selection, dictionaries), tables)
        return [local]

    return run(item for items in dataset.map(plan.fields, block) for item in items)
