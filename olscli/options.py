"""How an option is declared, once, for both Python and the command line, and how it is checked.

A command's options are a TypedDict. `log_y` there is the keyword, and `--log-y` the flag.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args, get_origin

from olscli.errors import UsageError
from olscli.phrases import quoted

T = TypeVar("T", bound=Mapping[str, Any])

# An option that may be repeated. After `checked`, its value is a tuple.
Texts = str | Sequence[str] | Mapping[str, object] | Sequence[Mapping[str, object]]
Integers = int | Sequence[int]


class Option(NamedTuple):
    panel: str  # of --help
    metavar: str | None  # None for a switch
    help: str
    short: str | None = None
    low: float | None = None
    high: float | None = None
    synonyms: Mapping[str, str] = {}


def declared(options: type) -> Iterator[tuple[str, Any, Option]]:
    """Each option's keyword, type and description."""
    for name, annotation in options.__annotations__.items():
        kind, option = get_args(annotation)
        yield name, kind, option


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def refuse_if(condition: object, message: str) -> None:
    if condition:
        raise UsageError(message)


def checked(given: T, options: type[T]) -> T:
    """The options that were given, each of its own type and within its range."""
    known = {name: (kind, option) for name, kind, option in declared(options)}
    found: dict[str, Any] = {}
    for name, value in given.items():
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, 1)
            raise UsageError(
                f"There is no option {name} here." + f" Try {''.join(close)}." * bool(close)
            )
        kind, option = known[name]
        if values := tuple(_typed(name, each, kind, option) for each in _items(value, option)):
            repeats = kind in (Texts, Integers)
            refuse_if(len(values) > 1 and not repeats, f"{flag(name)} can be given only once.")
            found[name] = values if repeats else values[0]
    return cast(T, found)


def texts(given: Mapping[str, Any], name: str) -> tuple[str, ...]:
    """The values of a checked option that may be repeated."""
    return tuple(given.get(name, ()))


def _items(value: Any, option: Option) -> list[Any]:
    pair = isinstance(value, list | tuple) and len(value) == 2
    if option.metavar == "FROM:TO" and pair and not any(isinstance(end, str) for end in value):
        return [":".join("" if end is None else str(end) for end in value)]
    if isinstance(value, Mapping):
        pairs = [f"{name}={item}" for name, item in value.items()]
        return [",".join(pairs)] if str(option.metavar).endswith("...") else pairs
    if isinstance(value, list | tuple | range):
        return [item for each in value for item in _items(each, option)]
    return [] if value is None else [value]


def _typed(name: str, value: Any, kind: Any, option: Option) -> Any:
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    wrong = f"not {quoted(text)}."
    if kind is bool:
        refuse_if(value not in (True, False), f"{name} is True or False, {wrong}")
        return bool(value)
    if get_origin(kind) is Literal:
        *others, last = choices = get_args(kind)
        choice = option.synonyms.get(text.lower(), text.lower())
        refuse_if(choice not in choices, f"{flag(name)} is {', '.join(others)} or {last}, {wrong}")
        return choice
    if kind not in (int, Integers, float):
        # A column or a term is never blank, though a separator or a title may be.
        named = option.metavar in ("COL", "TERM", "CONDITION")
        refuse_if(named and not text.strip(), f"{flag(name)} has an empty value. Give it a column.")
        return text
    try:
        number = float(text) if kind is float else int(text)
    except ValueError:
        raise UsageError(
            f"{flag(name)} takes a {'whole ' * (kind is not float)}number, {wrong}"
        ) from None
    if (
        option.low is not None
        and option.high is not None
        and not option.low <= number <= option.high
    ):
        raise UsageError(f"{flag(name)} is from {option.low:,} to {option.high:,}, {wrong}")
    return number
