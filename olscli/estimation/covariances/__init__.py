"""The kinds of standard error. Each is a subclass of `Errors` in a file of its own."""

from importlib import import_module

from olscli.errors import UsageError
from olscli.estimation.covariances.base import Errors
from olscli.spec import ERRORS, Spec


def errors_of(spec: Spec) -> Errors:
    """The kind that a spec asks for, once its other options are known to suit it."""
    name = spec.se or "classical"
    if spec.clusters and spec.se in (None, "hc1"):
        name = "cluster"
    module, _, kind = ERRORS[name].partition(".")
    errors: Errors = getattr(import_module(f"{__name__}.{module}"), kind)(name)
    if spec.clusters and "cluster" not in errors.options:
        raise UsageError(f"--cluster sets the kind of error, so it cannot go with --se {name}.")
    if "cluster" in errors.options and not spec.clusters:
        raise UsageError(f"--se {name} needs the clusters: add --cluster COL.")
    if spec.lags is not None and "lags" not in errors.options:
        raise UsageError("--lags is for --se hac and --se dk. For a lagged x, write lag(x).")
    errors.check(spec)
    return errors
