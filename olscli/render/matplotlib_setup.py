"""matplotlib with settings of our own, whatever the user's are, and leaving theirs as they were."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from olscli.errors import OlsError, import_extra
from olscli.render.terminal import printable

Lettering = Callable[[str], str]  # makes a text fit to be drawn

# With no date in it, a figure's file changes only when the figure does.
BARE: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
}
_STYLE = {
    "font.size": 10,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "olscli",
    "text.parse_math": False,  # A name with dollar signs is still a name.
}


def installed() -> bool:
    return find_spec("matplotlib") is not None


def require() -> Any:
    """A figure needs no backend, so one that matplotlib does not know must not stop the import."""
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        matplotlib = import_extra("matplotlib", "plot", "Writing a figure")
    except (OSError, ValueError) as error:
        raise OlsError(f"matplotlib cannot start; see to your matplotlibrc. {error}") from None
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    return matplotlib


@contextmanager
def lettering(format_: str) -> Iterator[Lettering]:
    """In SVG, text stays text for the viewer's fonts. Elsewhere we must find a font for it."""
    matplotlib = require()
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of glyphs in SVG, and of crowded layouts
        yield printable if format_ == "svg" else lambda text: "".join(map(_letter, printable(text)))


def _letter(letter: str) -> str:
    """Brings in a font that has it. If none has, it is spelt out, as in an ASCII terminal."""
    from matplotlib import font_manager, rcParams

    if letter.isascii():
        return letter
    families = rcParams["font.family"]
    usual = font_manager.FontProperties(families[0])
    regular = (
        f for f in font_manager.fontManager.ttflist if (f.weight, f.style) == (400, "normal")
    )
    fonts = [(families[0], font_manager.findfont(usual)), *((f.name, f.fname) for f in regular)]
    for name, file in fonts:
        with suppress(OSError, RuntimeError):
            if "Last Resort" not in name and font_manager.get_font(file).get_char_index(
                ord(letter)
            ):
                rcParams["font.family"] = list(dict.fromkeys([*families, name]))
                return letter
    return letter.encode("unicode_escape").decode()
