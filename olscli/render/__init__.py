"""Results to text and pictures. No statistics."""

from importlib import import_module
from typing import Any

import msgspec

from olscli.render.document import Document, Records
from olscli.render.terminal import Screen, as_text
from olscli.results.fit import Failure

_WHOLE = Screen(None)


def _layout(result: Any, part: str) -> Any:
    first = (
        next(r for r in result if not isinstance(r, Failure))
        if isinstance(result, list)
        else result
    )
    return getattr(import_module(f"olscli.render.{first.layout}"), f"{first.layout}_{part}")


def document(result: Any, digits: int = 4, **style: Any) -> Document:
    found: Document = _layout(result, "list_document" if isinstance(result, list) else "document")(
        result, digits, **style
    )
    return found


def records(result: Any) -> Records:
    found: Records = _layout(result, "records")(result)
    return found


def export(
    result: Any, format_: str, screen: Screen = _WHOLE, digits: int = 4, **style: Any
) -> bytes:
    if format_ == "json":
        return msgspec.json.format(result.to_json(), indent=2) + b"\n"
    if format_ == "table":
        return as_text(document(result, digits, **style), screen).encode(screen.encoding, "replace")
    from olscli.render import markup

    if format_ == "csv":
        return markup.as_csv(records(result)).encode()
    render = markup.as_markdown if format_ == "markdown" else markup.as_latex
    return render(document(result, digits, **style)).encode()
