"""How other packages spell a term, and what to write here for the same model."""

import re

_STATA = {"l": "lag", "f": "lead", "d": "diff", "s": "diff"}
_FIXEST = {"l": "lag", "f": "lead", "d": "diff"}


def for_function(name: str, args: list[str]) -> str | None:
    """For a function that olscli lacks, given its arguments as typed."""
    if not args:
        return None
    name, x = name.lower(), args[0]
    second = args[1].rpartition("=")[2].strip() if len(args) > 1 else None
    if name in _FIXEST:
        return f"Write {_FIXEST[name]}({x}{f', {second}' if second else ''}), with --time."
    if name == "poly" and second and second.isdigit() and 0 < int(second) <= 12:
        base = x if x.isidentifier() else f"({x})"
        powers = " + ".join([f"I({x})" if base != x else x, *_powers(base, int(second))])
        return f"Write {powers}, which is R's poly() with raw = TRUE."
    if name == "i":
        if second and not args[1].startswith("ref"):
            return f"Write C({x}):{second}, and choose a reference with --ref {x}=LEVEL."
        return f"Write C({x})" + (f", with --ref {x}={second}." if second else ".")
    if name in ("c", "is.na", "np.log", "pow"):
        spelling = {"is.na": f"missing({x})", "np.log": f"log({x})", "pow": f"{x}^{second}"}
        return f"Write {spelling[name]}." if name in spelling else _category_or_list(args)
    return None


def _powers(base: str, degree: int) -> list[str]:
    return [f"{base}^{power}" for power in range(2, degree + 1)]


def _category_or_list(args: list[str]) -> str:
    if len(args) == 1:
        return f"For a category, write C({args[0]})."
    return "A list needs no c: write x in (1, 2). For several outcomes, repeat --y."


def for_prefix(name: str) -> tuple[str, str] | None:
    """For Stata's L2.x, LD.x, i.x and c.x: the column, and olscli's spelling."""
    prefix, _, column = name.partition(".")
    prefix = prefix.lower()
    if not column:
        return None
    if base := re.fullmatch(r"i|i?b(\d+)|c", prefix):
        spelling = column if prefix == "c" else f"C({column})"
        return column, spelling + (f" with --ref {column}={base[1]}" if base[1] else "")
    if not re.fullmatch(r"([lfds]\d{0,2})+", prefix):
        return None
    spelling = column
    for letter, count in reversed(re.findall(r"([lfds])(\d*)", prefix)):
        if letter == "d":  # D2.x is the difference of the difference; S2.x spans two periods.
            for _ in range(int(count or 1)):
                spelling = f"diff({spelling})"
        else:
            spelling = f"{_STATA[letter]}({spelling}{f', {count}' if count else ''})"
    return column, spelling


def for_interaction(text: str) -> str:
    """For Stata's a#b and a##b."""
    return " Write a:b for Stata's a#b, and a*b for a##b." * ("#" in text)
