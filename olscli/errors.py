"""Errors that reach the user as a sentence and an exit status."""

from importlib import import_module
from types import ModuleType


class OlsError(Exception):
    status = 1


class DataError(OlsError):
    """The data cannot give an answer."""


class UsageError(OlsError):
    """The command is wrong, whatever the data."""

    status = 2


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise OlsError(
            f"{purpose} needs the '{extra}' extra. "
            f"""In olscli's source folder, run: pip install ".[{extra}]\""""
        ) from None
