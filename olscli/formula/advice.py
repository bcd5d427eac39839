"""How other packages spell a term, and what to write here for the same model."""

import re

_SHIFTS = {"l": "lag", "f": "lead", "d": "diff", "s": "diff"}


def for_function(name: str, args: list[str]) -> str | None:
    """For a call that olscli lacks, given its arguments as typed."""
    if not args:
        return None
    x, *rest = args
    named = {k.strip(): v.strip() for k, equals, v in (a.partition("=") for a in rest) if equals}
    plain = [arg for arg in rest if "=" not in arg]
    second = next(iter([*plain, *(v for k, v in named.items() if k != "raw")]), None)
    category = re.sub(r"^(?:as\.)?factor\((.*)\)$", r"\1", x)
    match name.lower():
        case "l" | "f" | "d" as letter:
            return f"Write {_SHIFTS[letter]}({x}{f', {second}' if second else ''}), with --time."
        case "poly" if second and second.isdigit() and 0 < int(second) <= 12:
            return f"Write ({_powers(x, int(second))}), which is R's poly() with raw = TRUE."
        case "i" if plain and plain[0][0].isalpha():
            level = named.get("ref", next(iter(plain[1:]), "LEVEL"))
            return f"Write C({x}):{plain[0]}, and choose a reference with --ref {x}={level}."
        case "i" | "relevel":
            return f"Write C({category})" + (
                f", with --ref {category}={second}." if second else "."
            )
        case "treatment":
            return "Choose a category's reference level with --ref COL=LEVEL."
        case "c" if rest:
            return "Write lags as lag(x, 1:3), and repeat --y for several outcomes."
        case "c":
            return f"For a category, write C({x})."
        case "sunab":
            return f"Use olscli did, with --cohort {x}" + f" --time {second}" * bool(second)
        case "log" if second:
            return f"Write I(log({x}) / log({second}))."
        case "is.na" | "isna" | "np.log" | "pow" as other:
            spelling = {"np.log": f"log({x})", "pow": f"I(({x})^({second}))"}
            return f"Write {spelling.get(other, f'missing({x})')}."
    return None


def _powers(x: str, degree: int) -> str:
    first = x if re.fullmatch(r"[\w.]+(\([^()]*\))?|`[^`]*`", x) else f"I({x})"
    return " + ".join([first, *(f"{first}^{power}" for power in range(2, degree + 1))])


def for_lags(text: str) -> str | None:
    """For a text that starts as Stata's L(1/3).x."""
    found = re.match(r"(?i)([lf])\((\d+)(?:/(\d+))?\)\.(\w+)", text)
    if not found:
        return None
    periods = ":".join(filter(None, found.group(2, 3)))
    return f"Write {_SHIFTS[found[1].lower()]}({found[4]}, {periods}), with --time."


def for_unknown(name: str) -> str:
    """For a name in a condition that is no column."""
    if name.lower() in (".", "na", "nan", "null", "none"):
        return "To test for a missing value, write missing(COL) or not missing(COL)."
    return f'In --where, text needs quotes: "{name}".'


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
            spelling = f"{_SHIFTS[letter]}({spelling}{f', {count}' if count else ''})"
    return column, spelling


def for_interaction(text: str) -> str:
    """For Stata's a#b and a##b."""
    return " Write a:b for Stata's a#b, and a*b for a##b." * ("#" in text)
