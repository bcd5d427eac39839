import json
import re
import shlex
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import docx
import pytest

import olscli


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_whole_and_needs_nothing_else(cli, wages):
    cli.text("report", wages, "-y", "wage", "-x", "educ", "--title", "<script>", "-o", "r.html")
    html = Path("r.html").read_text("utf-8")
    page = Page(html)
    for words in (olscli.__version__, "n = 600", "Std. error", "Breusch-Pagan", "The work"):
        assert words in page.text
    assert page.tags.count("svg") == 3 and len(html) < 350_000
    assert not {"script", "link", "iframe"} & set(page.tags) and "<script>" in page.text
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert not re.search(r"url\((?!#)|@import", html)


def test_a_pipe_gives_what_the_commands_give_one_by_one(cli, program, root, wages):
    model = ["wage ~ educ + exper + exper^2", "--cluster", "firm"]
    command = [*program, "report", *model, "--json"]
    done = subprocess.run(command, input=wages.read_bytes(), capture_output=True, cwd=root)
    report = json.loads(done.stdout)
    assert report["fit"] == cli.json("explain", wages, *model)
    assert report["plot"] == cli.json("plot", wages, *model)
    assert report["qq"] == cli.json("plot", wages, *model, "--kind", "qq")
    assert report["check"]["tests"] == cli.json("check", wages, *model)["tests"]


def test_the_command_on_the_page_makes_the_page(cli, wages):
    where = 'region != "west"'
    report = olscli.report(wages, y="wage", x=["educ", "exper"], log_y=True, where=where)
    assert cli.json(*shlex.split(report.command)[1:]) == report.to_dict()


def test_with_instruments_it_says_why_there_are_no_checks(cli, wages):
    text = Page(cli.text("report", wages, "wage ~ female | exper ~ tenure")).text
    assert "do not hold with instruments" in text and "First stage" in text
    assert "Breusch" not in text and "Q-Q" not in text


@pytest.mark.parametrize("model", ["y ~ x + x^2", "y ~ 1"])
def test_the_smallest_models_have_a_page(cli, model):
    cli.write("y,x\n1,1\n3,2\n2,4\n")
    assert "What they mean" in cli.text("report", "d.csv", model, "--format", "markdown")


def test_without_matplotlib_it_says_how_to_get_figures(cli, wages, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = Page(cli.text("report", wages, "wage ~ educ"))
    assert '".[plot]"' in page.text and page.tags.count("pre") == 3 and "svg" not in page.tags


def test_other_formats(cli, wages):
    cli.text("report", wages, "wage ~ educ", "-o", "r.docx")
    assert len(docx.Document("r.docx").inline_shapes) == 3
    for name in ("r.csv", "r.xlsx", "r.png"):
        assert "This writes html" in cli.refusal(
            "report", wages, "wage ~ educ", "-o", name, status=2
        )
