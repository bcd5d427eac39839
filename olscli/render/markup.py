"""A document as Markdown or LaTeX, and records as CSV. Users' text stays text in each."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.terminal import printable

_NUMBER = re.compile(r"[(<]?[-+]?[\d.,]+(e[-+]?\d+)?[)%]?\**")
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "epsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "phi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Phi",
            "Psi",
            "Omega",
        ],
        strict=True,
    )
)
_LATEX = {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in "[]*"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", '"': "''", "`": r"\`{}", "−": "$-$", "\u00a0": "~"}
_LATEX |= {"²": "$^2$", "³": "$^3$", "·": r"$\cdot$", "×": r"$\times$", "±": r"$\pm$", "₀": "$_0$"}
_LATEX |= {"₁": "$_1$", "√": r"$\surd$", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}"}
_LATEX |= {"ł": r"\l{}", "£": r"\pounds{}", "€": r"\texteuro{}", "°": r"$^\circ$", "µ": r"$\mu$"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)


def as_csv(records: Records) -> str:
    header, rows = records
    columns = [_csv_column(column) for column in zip(*rows, strict=True)]
    lines = (map(_csv_text, header), *zip(*columns, strict=True))
    return "".join(f"{','.join(line)}\n" for line in lines)


def _csv_column(values: tuple[object, ...]) -> list[str]:
    import orjson

    if str not in set(map(type, values)):  # orjson spells floats many times faster than repr.
        return orjson.dumps(values).decode()[1:-1].replace("null", "").split(",")
    spelt = {v: _csv_text(v) if isinstance(v, str) else _csv_column((v,))[0] for v in set(values)}
    return [spelt[value] for value in values]


def _csv_text(text: str) -> str:
    text = printable(text)
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if re.search('[",;]', text) else text


def as_markdown(document: Document) -> str:
    def table(part: Table) -> Iterator[str]:
        def row(cells: Iterator[str] | list[str]) -> str:
            return f"| {' | '.join(cells)} |"

        yield row(map(_markdown, part.header))
        yield row([":--" if left else "--:" for left in _left_aligned(part)])
        yield from (row(map(_markdown, cells)) for cells in part.rows)

    return _joined(document, _markdown, "**{}**", table)


def as_latex(document: Document) -> str:
    def table(part: Table) -> Iterator[str]:
        shape = "".join("l" if left else "r" for left in _left_aligned(part))
        shape = shape[:-1] + r"p{0.6\linewidth}" if part.prose else shape
        yield from (f"\\begin{{tabular}}{{{shape}}}", r"\toprule")
        if any(part.header):
            yield from (" & ".join(map(_latex, part.header)) + r" \\", r"\midrule")
        for index, cells in enumerate(part.rows):
            if index in part.rules:
                yield r"\midrule"
            # booktabs would read an opening bracket after a rule as an argument.
            yield re.sub(r"^\(", "{}(", " & ".join(map(_latex, cells))) + r" \\"
        yield from (r"\bottomrule", r"\end{tabular}")

    return "% Needs \\usepackage{booktabs}\n" + _joined(document, _latex, "\\textbf{{{}}}", table)


def _left_aligned(table: Table) -> list[bool]:
    return [table.prose or index < table.labels for index in range(len(table.header))]


def _joined(
    document: Document,
    escape: Callable[[str], str],
    bold: str,
    table: Callable[[Table], Iterator[str]],
) -> str:
    def text(part: Heading | Paragraph | Table) -> str:
        if isinstance(part, Table):
            return "\n".join(table(part))
        return bold.format(escape(part.text)) if isinstance(part, Heading) else escape(part.text)

    return (
        "\n\n".join(
            text(part) for part in document if isinstance(part, Heading | Paragraph | Table)
        )
        + "\n"
    )


def _markdown(text: str) -> str:
    text = printable(text).replace("\u00a0", " ")
    return re.sub(r"[\\`*_\[\]<>|&~$#]|^[-+](?= )|(?<=:)/(?=/)", lambda m: f"\\{m[0]}", text)


def _latex(text: str) -> str:
    if _NUMBER.fullmatch(text):
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", text.replace(",", "{,}"))
        return "$" + re.sub(r"\*+", r"^{\g<0>}", text).replace("%", r"\%") + "$"
    pieces: list[str] = []
    for letter in unicodedata.normalize("NFD", printable(text)):
        if letter in _ACCENTS and pieces and pieces[-1].isalpha():
            pieces[-1] = f"\\{_ACCENTS[letter]}{{{pieces[-1]}}}"
        elif letter in _LATEX or letter.isascii():
            pieces.append(_LATEX.get(letter, letter))
        else:  # pdflatex stops at a character that it has no glyph for.
            pieces.append(f"{{[}}U+{ord(letter):04X}{{]}}")
    return "".join(pieces)
