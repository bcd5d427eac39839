"""The result of `margins`."""

from olscli.results import Estimate
from olscli.results.fit import Account


class Margin(Estimate, frozen=True, kw_only=True):
    term: str
    at: dict[str, object]
    reference: str | None = None  # the level that a change is from; a slope has none


class Margins(Account, frozen=True, kw_only=True):
    layout = "margins"

    margins: list[Margin]
    logarithm: str | None = None  # the function, if y is a logarithm
    absorbed: dict[str, int] | None = None
