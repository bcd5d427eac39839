"""Linear regression for the command line, and for Python.

Each command is a function here, with the command's options as keywords.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from olscli.errors import DataError, OlsError, UsageError

__version__ = "0.2.0"

COMMANDS = (
    "fit",
    "describe",
    "explain",
    "margins",
    "check",
    "plot",
    "predict",
    "compare",
    "ate",
    "did",
    "report",
    "simulate",
)

if TYPE_CHECKING:
    from olscli.commands.ate import ate as ate
    from olscli.commands.check import check as check
    from olscli.commands.compare import compare as compare
    from olscli.commands.describe import describe as describe
    from olscli.commands.did import did as did
    from olscli.commands.explain import explain as explain
    from olscli.commands.fit import fit as fit
    from olscli.commands.margins import margins as margins
    from olscli.commands.plot import plot as plot
    from olscli.commands.predict import predict as predict
    from olscli.commands.report import report as report
    from olscli.commands.simulate import simulate as simulate

__all__ = ["DataError", "OlsError", "UsageError"]
__all__ += COMMANDS


def __getattr__(name: str) -> Any:
    if name not in COMMANDS:
        raise AttributeError(f"module 'olscli' has no attribute {name!r}")
    return getattr(import_module(f"olscli.commands.{name}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
