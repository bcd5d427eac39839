"""The files that paths, folders and globs stand for: all of the data, and only the data."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import PurePath

from olscli.errors import DataError

# What Spark, Hadoop and Dask leave beside the data.
_BOOKKEEPING = re.compile(
    r"_(SUCCESS|temporary|(common_|spark_)?metadata|(committed|started)_\w+)|.*\.crc"
)
# These tables keep deleted and replaced rows in their folders; only the log says which count.
_LOGS = {
    "a Delta": "_delta_log",
    "an Iceberg": os.path.join("metadata", "*.metadata.json*"),
    "a Hudi": ".hoodie",
}


def expanded(path: str) -> list[str]:
    if path != "-" and os.path.isdir(path):
        return sorted(_walk(path, ()))
    if path == "-" or os.path.lexists(path):
        return [path]
    if "://" in path:
        raise DataError(f"olscli reads local files. Download {path} first, or pipe it in.")
    if not (matches := _matches(os.path.expanduser(path))):
        raise DataError(f"There is no file {path}. Check its name and folder.")
    return list(dict.fromkeys(file for match in data_among(matches) for file in expanded(match)))


def data_among(paths: Sequence[str]) -> list[str]:
    """Without the bookkeeping that a glob matches, be it olscli's or the shell's."""
    parts = [PurePath(path).parts for path in paths]
    shared = sum(
        1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*parts, strict=False))
    )
    return [
        path
        for path, names in zip(paths, parts, strict=True)
        if not any(map(_BOOKKEEPING.fullmatch, names[shared:]))
    ]


def check_no_log(files: Sequence[str]) -> None:
    folders = {PurePath(os.path.abspath(os.path.dirname(file))) for file in files}
    for folder in sorted(folders.union(*(folder.parents for folder in folders))):
        for table, log in _LOGS.items():
            if glob.glob(log, root_dir=folder):
                raise DataError(
                    f"{folder} is {table} table, whose files may hold rows that were deleted or "
                    "replaced. Export its current version to Parquet, and give that."
                )


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:
        raise DataError(f"{folder} links to a folder that holds it. Remove the link.")
    for entry in _entries(folder):
        if entry.name.startswith((".", "_")) and not ("=" in entry.name and entry.is_dir()):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, (*above, real))
        elif entry.is_file():
            yield entry.path
        else:
            what = "a broken link" if entry.is_symlink() else "not a regular file"
            raise DataError(f"Cannot read {entry.path}: it is {what}. Repair or remove it.")


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError as error:
        raise DataError(f"Cannot read the folder {folder}: {error.strerror}.") from None


def _matches(pattern: str) -> list[str]:
    for parent in PurePath(pattern).parents:  # glob passes over a folder that it cannot read.
        for folder in glob.glob(str(parent), recursive=True) if "*" in str(parent) else []:
            if not os.path.isfile(folder):
                _entries(folder)
    return sorted(glob.glob(pattern, recursive=True))
