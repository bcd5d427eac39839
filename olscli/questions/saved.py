"""Fits that `fit` or `compare` saved as JSON, in this release or any earlier one."""

import json
import math
import os
import sys
from typing import Any

import msgspec
from msgspec import inspect

from olscli.errors import DataError
from olscli.results import SCHEMA_VERSION
from olscli.results.compare import Comparison, Form
from olscli.results.fit import Failure, Summary

_ADVICE = "Save one with olscli fit ... -o NAME.json. To compare models of data, give each with -f."
_MOST_BYTES = 2**28


def saved_fits(source: object) -> list[Comparison]:
    """Those in a file, or in each that a glob matches."""
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"A {type(source).__name__} is not a saved fit. {_ADVICE}")
    paths = [os.fsdecode(source)]
    if paths != ["-"] and not os.path.isfile(source):
        from olscli.reading.folders import expanded

        paths = expanded(paths[0])
    return [_decoded(_content(path), "The input" if path == "-" else path) for path in paths]


def _content(path: str) -> Any:
    """None unless it is JSON. A large file of data is not read."""
    try:
        with open(os.dup(sys.stdin.fileno()) if path == "-" else path, "rb") as file:
            start = file.read(4096)
            return json.loads(start + file.read(_MOST_BYTES) if b"{" in start else start)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        return None


def _decoded(content: Any, name: str) -> Comparison:
    items = content if isinstance(content, list) else [content]
    if not (items and all(isinstance(item, dict) and "schema_version" in item for item in items)):
        raise DataError(f"{name} is not a saved fit, or is not whole. {_ADVICE}")
    if isinstance(version := items[0]["schema_version"], int) and version > SCHEMA_VERSION:
        raise DataError(
            f"{name} was saved by a newer olscli: its schema is {version}, and this release reads "
            f"up to {SCHEMA_VERSION}. Upgrade olscli."
        )
    whole = items[0] if "models" in items[0] else {"models": items}
    try:
        models = [
            _converted(model, Failure if "error" in model else Summary)
            for model in msgspec.convert(whole["models"], list[dict[str, Any]])
        ]
        forms = _converted(whole.get("forms"), list[Form | None] | None)
    except msgspec.ValidationError as error:
        raise DataError(f"{name} is not a saved fit ({error}). {_ADVICE}") from None
    fits = [model for model in models if isinstance(model, Summary)]
    if not (fits and all(fit.coefficients for fit in fits)) or len(forms or models) != len(models):
        raise DataError(f"{name} holds no whole fit. {_ADVICE}")
    return Comparison(models=models, forms=forms, notes=[])


def _converted(content: Any, kind: Any) -> Any:
    return msgspec.convert(_with_nans(content, inspect.type_info(kind)), kind)


def _with_nans(value: Any, kind: inspect.Type) -> Any:
    """JSON has null for an undefined number."""
    match kind, value:
        case inspect.FloatType(), None:
            return math.nan
        case inspect.UnionType(), _:
            for member in kind.types:
                value = _with_nans(value, member)
        case inspect.StructType(), dict():
            return {
                f.encode_name: _with_nans(value[f.encode_name], f.type)
                for f in kind.fields
                if f.encode_name in value
            }
        case inspect.DictType(), dict():
            return {key: _with_nans(item, kind.value_type) for key, item in value.items()}
        case inspect.ListType(), list():
            return [_with_nans(item, kind.item_type) for item in value]
        case inspect.TupleType(), list() if len(value) == len(kind.item_types):
            return list(map(_with_nans, value, kind.item_types))
    return value
