import csv
import io
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olscli.errors import UsageError
from olscli.render.document import Chart, Heading, Paragraph, Table
from olscli.render.exporters import delimited, excel, html, latex, word
from olscli.render.exporters.latex_text import escaped
from olscli.render.numbers import Interval, count, fixed, percentage, significant, significants
from olscli.render.terminal import Screen, as_text

TEXTS = ["=1+1", "<b>x</b>", "a & b_c", "007", "http://example.com", "{=A1}", "Doğan’s", "[1]"]
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
NUMBERS = Table(
    ["", "(1)"],
    [
        ["a", significant(1 / 3, 4).between("", "***")],
        ["b", significant(-12.3456789, 4).between("(", ")")],
        ["c", significant(2.75e-8, 4)],
        ["d", percentage(0.123)],
        ["e", count(12345)],
        ["f", fixed(float("nan"))],
        ["g", Interval(fixed(-0.5), fixed(2 / 3))],
    ],
)
needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and poppler"
)


def everywhere(text):
    table = Table([text, text], [[text, text]], caption=text, notes=[text])
    return [Heading(text), Paragraph(text), table]


def sheet(document):
    return openpyxl.load_workbook(io.BytesIO(excel.export(document))).active


def typeset(folder, document, *options):
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
    (folder / "t.tex").write_text(source % latex.export(document), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stdout[-600:]
    command = ["pdftotext", *options, "t.pdf", "-"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode()


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text):
    document = everywhere(text)
    cells = [cell for row in sheet(document) for cell in row if cell.value is not None]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(text, "s", None)] * 8
    xml = zipfile.ZipFile(io.BytesIO(word.export(document))).read("word/document.xml")
    assert [t.text for t in ElementTree.fromstring(xml).iter(f"{W}t")] == [text] * 8
    page = Page(html.fragment(document))
    assert page.texts.count(text) == 8 and "b" not in page.tags


def test_control_characters_are_spelt_out():
    document = everywhere("a\x00\n\x1b\uffff")
    assert sheet(document)["A1"].value == r"a\x00\n\x1b\uffff"
    assert word.export(document).startswith(b"PK") and "\x1b" not in html.export(document)


def test_excel_has_whole_numbers_and_shows_rounded_ones():
    cells = sheet([NUMBERS])["B"][1:]
    values = [1 / 3, -12.3456789, 2.75e-8, 0.123, 12345, "n/a", -0.5, 2 / 3]
    assert [cell.value for cell in cells] == values
    assert [re.sub("_.", "", cell.number_format) for cell in cells[:5]] == [
        '0.0000"***";0.0000"***"',
        '"("0.00")";"(-"0.00")"',
        "0.000E+00;0.000E+00",
        "0.0%;0.0%",
        "#,##0;#,##0",
    ]


def test_tables_too_large_for_a_format_are_refused():
    with pytest.raises(UsageError, match="50,000 cells"):
        word.export([Table(["a"] * 64, [["b"] * 64] * 800)])
    with pytest.raises(UsageError, match="32,767"):
        excel.export([Paragraph("a" * 40_000)])


def test_a_page_holds_its_figures_and_fetches_nothing():
    source = html.export([Heading("Fit", 1), Chart(None, lambda _: b"<svg></svg>")])
    assert "<title>Fit</title>" in source
    tags = Page(source).tags
    assert "svg" in tags and not tags & {"script", "link", "img"}


def test_latex_spells_letters_in_its_own_commands():
    assert escaped("Doğan’s ï ő x̄ a^2") == r"Do\u{g}an\textquoteright{}s \"{\i} \H{o} \={x} a$^{2}$"


@needs_tex
def test_latex_compiles_any_text(tmp_path):
    alphabet = "".join(map(chr, [*range(0x460), *range(0x2000, 0x2300), 0x6771, 0x1F600]))
    document = [part for text in [*TEXTS, "(1)", "*", "東ą"] for part in everywhere(text)]
    printed = typeset(tmp_path, [*document, Paragraph(" ".join(alphabet))])
    assert "<b>x</b>" in printed and "[U+6771]" in printed and "Table 1: =1+1" in printed


@needs_tex
def test_latex_lines_up_the_points(tmp_path):
    # The space starts a new word at each point, and pdftotext gives its position.
    cells = [fixed(1.0, 0).between("", " .5***"), fixed(-234.0, 0).between("(", " .25)")]
    boxes = typeset(tmp_path, [Table(["", "A wide heading"], [["a", c] for c in cells])], "-bbox")
    first, second = map(float, re.findall(r'xMin="([\d.]+)"[^>]*>\.2?5', boxes))
    assert first == pytest.approx(second, abs=0.3)


@needs_tex
def test_a_long_latex_table_continues_on_the_next_page(tmp_path):
    rows = [[f"row{i}", fixed(i)] for i in range(120)]
    printed = typeset(tmp_path, [Table(["", "x"], rows, caption="Long", anchor="tab:long")])
    assert re.findall(r"row\d+", printed) == [row[0] for row in rows]
    assert printed.count("Table 1: Long (continued)") == 2


@given(st.lists(st.floats() | st.floats(-1e5, 1e5)), st.integers(1, 17))
def test_a_column_is_spelt_as_its_numbers_are(values, digits):
    assert significants(values, digits) == [significant(value, digits) for value in values]


@given(st.text(st.characters(categories=["L", "P", "Zs"]), min_size=1), st.sampled_from(",\t"))
def test_records_read_back(text, separator):
    written = delimited.export((["a", "b", "c"], [[f'"{text}', 0.1 + 0.2, None]]), separator)
    found = list(csv.reader(io.StringIO(written), delimiter=separator))
    assert found == [["a", "b", "c"], [f'"{text}', "0.30000000000000004", ""]]


@pytest.mark.parametrize("name", ["region[north]:exper", "a_name_that_is_much_longer_than_usual"])
def test_a_table_of_estimates_stays_whole_at_80_columns(name):
    header = ["Term", "Estimate", "Std. error", "t", "p", "95% low", "high"]
    row = [name, "-0.0001808", "0.00004447", "-14.07", "5.4e-05", "-0.0002681", "-0.00009346"]
    lines = as_text([Table(header, [row])], Screen(80)).splitlines()
    assert max(map(len, lines)) <= 80 and " ".join(lines[2:]).split() == row


def test_a_wide_table_folds_evenly():
    lines = as_text([Table(["", *"abcdefgh"], [["x", *["1.23456789"] * 8]])], Screen(86))
    assert [line.count(".") for line in lines.splitlines() if "." in line] == [4, 4]
