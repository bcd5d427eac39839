"""When two spellings are one label, and when they only may be."""

from collections.abc import Callable

import polars as pl

from olscli.reading.values import dates

Meaning = Callable[[pl.Series], pl.Series]  # equal for the spellings of one label

WAYS_OUT = "Add --spellings merged to count them as one, or --spellings exact to keep them apart."

_NUMBER = r"^-?[0-9]{0,15}([.][0-9]+|,[0-9]{1,2})?(e-[0-9]+)?$"
_MARKS = r"\s\p{Pi}\p{Pf}_.,;:!?'\x22()/"
_ACCENTS = r"\u0300-\u036f"  # Other scripts' marks are letters in their own right.
_GENERATED = r"^[\w-]*[a-z][0-9]*[A-Z][\w-]*$"  # as in dQw4w9WgXcQ


def canonical(labels: pl.Series) -> pl.Series:
    """Numbers if that loses nothing: 7 and 7.0 are one label, but not 007, or 3.1 and 3.10."""
    if labels.dtype.is_integer():
        return labels
    labels = tidy(labels)
    if not labels.str.contains("^0[0-9]").any():
        for dtype in (pl.Int64, pl.UInt64):
            if not (whole := labels.cast(dtype, strict=False)).null_count():
                return whole
        if labels.str.contains(_NUMBER).all():
            pointed = labels.str.replace(",", ".", literal=True)
            values = pointed.cast(pl.Float64, strict=False)
            if not values.null_count() and values.n_unique() == pointed.n_unique():
                return values
    return labels


def tidy(labels: pl.Series) -> pl.Series:
    """Without a number's fraction of zeros. Three of them could be thousands, so they stay."""
    labels = labels.cast(pl.String)
    if labels.str.contains_any([".", ","]).any():
        labels = labels.str.replace(r"^(-?[0-9]+)[.,](0{0,2}|0{4,})$", "$1")
    return labels.str.normalize("NFC") if _beyond_ascii(labels) else labels


def _beyond_ascii(labels: pl.Series) -> bool:
    return labels.str.len_bytes().sum() != labels.str.len_chars().sum()


def like(labels: pl.Series, known: pl.Series) -> pl.Series:
    """Other labels in the type of some canonical ones; null where they cannot be."""
    if labels.dtype.is_integer() and known.dtype.is_numeric():
        return labels.cast(known.dtype, strict=False)
    text = tidy(labels)
    text = text.str.replace(",", ".", literal=True) if known.dtype.is_float() else text
    return text.cast(known.dtype, strict=False)


def bare(labels: pl.Expr) -> pl.Expr:
    """Without case, accents, idle zeros, or punctuation that cannot be part of a number.

    So A- is not A, t-1 is not t1, and 1_11 is not 11_1.
    """
    text = _plain(labels).str.replace_all(r"(\p{L})-(\p{L})", "$1$2")
    text = text.str.replace_all(rf"[{_MARKS}]+([^0-9{_MARKS}]|$)|(\p{{L}})[\s_]+", "$1$2")
    return pl.coalesce(
        _number(labels),
        pl.when(text != "").then(text.str.replace(r"^0+([0-9]+)$", "$1")),
        labels,
    )


def _number(labels: pl.Expr) -> pl.Expr:
    value = labels.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(labels.str.contains(_NUMBER)).then(value).cast(pl.String)


def _plain(labels: pl.Expr) -> pl.Expr:
    return labels.str.normalize("NFKD").str.to_lowercase().str.replace_all(f"[{_ACCENTS}]", "")


def bare_labels(labels: pl.Series) -> pl.Series:
    return labels.alias("label").to_frame().select(bare(pl.col("label"))).to_series()


def moments(labels: pl.Series, first: str, given: str | None) -> pl.Series:
    """The moment of each label that is a date, as text; other labels stay as they are."""
    days = pl.repeat(None, len(labels), dtype=pl.Float64, eager=True)
    if given:
        days = dates.parse(labels, first, given)
    # Days cannot tell nanoseconds apart.
    shaped = labels.str.contains(f"{dates.COMPACT}|{dates.SHAPE}") & ~labels.str.contains(
        r"[.][0-9]{6}0*[1-9]"
    )
    rest = (shaped & days.is_null()).arg_true()
    rest = rest.gather(labels.gather(rest).arg_sort())  # The order of the rows must not matter.
    days.scatter(rest, dates.parse(labels.gather(rest), first, None))
    return ("day " + days.cast(pl.String)).fill_null(labels)


def one_spelling(labels: pl.Series, meanings: pl.Series) -> pl.Series:
    """For each label, the one of its meaning that is nearest to 2024-03-21."""
    label = pl.col("label")
    best = label.sort_by(~label.str.contains("^[0-9]{4}-"), label.str.len_bytes(), label).first()
    frame = pl.DataFrame({"label": labels, "meaning": meanings})
    return labels if meanings.is_unique().all() else frame.select(best.over("meaning")).to_series()


def generated(labels: pl.Series) -> pl.Series:
    """Which labels look like a machine's identifiers, in which case is no accident."""
    return labels.str.contains(_GENERATED)


def lookalikes(labels: pl.Series) -> pl.DataFrame:
    """The canonical labels that may be other spellings of each other, with their `family`."""
    if labels.dtype != pl.String or (
        len(labels) >= 50 and generated(labels).sum() > len(labels) / 10
    ):
        return pl.DataFrame(schema={"label": pl.String, "family": pl.String})
    # A quicker and rougher test comes first, since most labels have no twin.
    label = pl.col("label")
    rough = _plain(label) if _beyond_ascii(labels) else label.str.to_lowercase()
    rough = rough.str.replace_all(f"[{_MARKS}-]", "").str.strip_chars_start("0")
    rough = pl.coalesce(_number(label), rough).hash()
    labels = labels.alias("label").to_frame().filter(rough.is_duplicated()).to_series().unique()
    found = pl.DataFrame({"label": labels, "family": bare_labels(labels)})
    return found.filter(pl.col("family").is_duplicated())
