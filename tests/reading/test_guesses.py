"""No result depends on chunks, threads or the order of rows. Expected values are numpy's."""

import io
import json
import random
import sys
import time
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olscli.reading.text import chunks, parsing, passes
from olscli.reading.text.narrowing import cells_alone, row_starts
from olscli.reading.text.scan import scan

ROWS = 600
XY = ("--y", "y", "--x", "x")


def late_point(row):
    return ("2.5", 2.5) if row == ROWS - 1 else (f"{row % 9 + 1}.125", row % 9 + 1.125)


def late_comma(row):
    return ("2,5", 2.5) if row == ROWS - 1 else (f"{row % 9 + 1}.125", row % 9 * 1000 + 1125)


def day_first(row):
    day = date(2024, 1, 1) + timedelta(days=row // 48)
    return f"{day:%d/%m/%Y}", (day - date(1970, 1, 1)).days


def compact_date(row):
    day = date(2024, 1, 20) + timedelta(days=row)
    return f"{day:%Y%m%d}", (day - date(1970, 1, 1)).days


def number_like_a_date(row):
    value = 20240199 if row == ROWS - 1 else 20240101 + row % 20
    return str(value), value


def late_text(row):
    return ("", np.nan) if row < ROWS - 20 else ("ab"[row % 2], row % 2)


def none_as_a_level(row):
    return ("None", 0) if row < ROWS - 100 else ("Some", 1)


def none_among_numbers(row):
    return ("None", np.nan) if row < ROWS - 100 else (str(row % 5), row % 5)


def late_accent(row):
    return ("a", 0) if row < ROWS - 5 else ("é", 1)


COLUMNS = [late_point, late_comma, day_first, compact_date, number_like_a_date]
COLUMNS += [late_text, none_as_a_level, none_among_numbers, late_accent]
NOTES = ["a", "", '"two\nlines"', '5" nail', ' "x; y" ', '"# no comment\n\nhere"', "z" * 900]


def table(column, order, seed=0):
    """The text, its usable rows, and its slope."""
    rng = random.Random(seed)
    cells, x = zip(*map(column, range(ROWS)), strict=True)
    x, y = np.array(x, float), np.arange(ROWS) % 7 + np.arange(ROWS) // 100
    lines = [f"{y[row]};{cells[row]};{rng.choice(NOTES[: seed % 8 + 1])}\n" for row in order]
    for extra in ("\n", "# note\n", "y;x;note\n"):
        lines.insert(rng.randrange(1, ROWS), extra)
    used = ~np.isnan(x)
    slope = np.polyfit(x[used] - x[used].mean(), y[used], 1)[0]
    return "".join(["y;x;note\n", *lines, "\nSource: simulated\n"]), used.sum(), slope


@pytest.fixture
def sizes(monkeypatch):
    def set_sizes(chunk, head=1_000, pipe=1 << 20):
        for name, size in {"CHUNK": chunk, "HEAD": head, "TAIL": 200, "PIPE": pipe}.items():
            monkeypatch.setattr(chunks, f"{name}_BYTES", size)

    return set_sizes


@pytest.fixture
def piped(cli, monkeypatch):
    def run(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return cli("fit", "-", *XY, *arguments)

    return run


@pytest.mark.parametrize("first", [False, True])
def test_a_long_pipe_checks_its_totals_as_it_goes(sizes, piped, first):
    sizes(2_000, pipe=1_000)

    def run(totals):
        rows = [f"firm {n},{2 * n},{n}\n" for n in range(1, 2001)]
        rows.insert(0 if first else len(rows), totals)
        return piped("who,y,x\n" + "".join(rows), "--json")

    fit = json.loads(run("Total,4002000,2001000\n").out)
    assert (fit["n"], fit["rows_dropped"]["totals_rows"]) == (2000, 1)
    assert ("--lines 3:" if first else "--lines :2001") in run("Total,9,9\n").err


@pytest.mark.parametrize("column", COLUMNS)
@settings(max_examples=5)
@given(
    chunk=st.integers(1_000, 9_000),
    order=st.sampled_from(["sorted", "reversed", "shuffled"]),
    encoding=st.sampled_from(["utf-8", "cp1252", "utf-16"]),
    seed=st.integers(0, 999),
)
def test_one_answer(cli, sizes, monkeypatch, column, chunk, order, encoding, seed):
    rng, rows = random.Random(seed), list(range(ROWS))
    rows = {"sorted": rows, "reversed": rows[::-1], "shuffled": rng.sample(rows, ROWS)}[order]

    def slow_scan(*arguments):
        time.sleep(rng.choice([0, 0, 0.002]))
        return scan(*arguments)

    monkeypatch.setattr(passes, "scan", slow_scan)
    monkeypatch.setattr(parsing, "FEW_CELLS", rng.choice([0, 2_000]))
    text, n, slope = table(column, rows, seed)
    sizes(chunk * (1 + 10 * (seed % 8 > 5)))
    fit = cli.fit(text.encode(encoding))
    assert (fit["n"], cli.table(fit)[1, 0]) == (n, pytest.approx(slope, rel=1e-7))


@pytest.mark.parametrize(
    ("column", "option"),
    [(late_point, ["--decimal", "."]), (day_first, ["--date-format", "%d/%m/%Y"])],
)
def test_a_long_pipe_is_refused_the_same_way_every_time(sizes, piped, column, option):
    text, outcomes = table(column, range(ROWS))[0], set()
    for chunk in (700, 1_500, 50_000):
        sizes(chunk, pipe=1_000)
        outcomes.add(piped(text))
    ((status, _, message),) = outcomes
    assert status == 1 and " ".join(option) in " ".join(message.split())
    advised = piped(text, *option)
    sizes(1_000)  # Now the pipe is a short one.
    assert advised == piped(text) and advised.status == 0


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("usual", "odd", "words"),
    [
        ("10%", "0.2", "percent sign"),
        ("$3", "€4", "one currency"),
        ("1.5", "1,5", "decimal mark"),
        ("13/01/2024", "01/13/2024", "date"),
        ("3", "12o", "not a number"),
        ("EU", "NA", "--no-default-na"),
    ],
)
def test_one_odd_cell_is_refused_wherever_it_stands(cli, sizes, usual, odd, words, reverse):
    sizes(1_000)
    cells = [*[usual] * ROWS, odd][:: -1 if reverse else 1]
    text = "y;x\n" + "".join(f"{row % 7};{cell}\n" for row, cell in enumerate(cells))
    message = " ".join(cli.refusal("fit", cli.write(text), *XY).split())
    assert words in message and "line" in message


def test_percent_signs_must_agree_across_files_but_zero_needs_none(cli):
    a = cli.write("y,x\n2,10%\n4,0\n5,30%\n", "a.csv")
    assert cli.json("fit", a, *XY)["n"] == 3
    assert "b.csv, line 2" in cli.refusal("fit", a, cli.write("y,x\n2,0.1\n", "b.csv"), *XY)


def test_small_files_keep_their_own_conventions_and_lines(cli):
    for part in range(70):
        cell = ["{}.5", "{},5", "{}"][part % 3].format(part)
        cli.write(f"y;x\n{2 * part + (part % 3 < 2)};{cell}\n", f"d/{part:02}.csv")
    assert cli.table(cli.json("fit", "d", *XY))[:, 0] == pytest.approx([0, 2], abs=1e-9)
    cli.write("y;x\n1;1\n1;inf\n", "d/41.csv")
    assert "41.csv, line 3" in cli.refusal("fit", "d", *XY)


@pytest.mark.parametrize(
    ("cell", "days", "options"),
    [
        ("1970m2", 31, []),
        ("1970M12", 334, []),
        ("1970q2", 90, []),
        ("1970-01-02 06", 1.25, ["--date-format", "%Y-%m-%d %H"]),
    ],
)
def test_more_spellings_of_dates(cli, cell, days, options):
    assert cli.table(cli.fit(f"x\n{cell}\n{cell}\n", "--y", "x", *options))[0, 0] == days


@pytest.mark.parametrize("spelling", ["%M", "%Q", "%", "%Y %S", "%I"])
def test_an_impossible_date_format_gets_a_message(cli, spelling):
    outcome = cli(
        "fit", cli.write("y,x\n1,2024-01-02\n2,2024-01-03\n"), *XY, "--date-format", spelling
    )
    assert outcome.status and "--date-format" in outcome.err


@pytest.mark.parametrize("word", ["£5", "°C", "5€", "año", "Zoë’s", "charset=windows-1252 é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(cli, word, encoding):
    described = cli.json("describe", cli.write(f"y,{word}\n1,2\n".encode(encoding)))
    assert list(described["columns"]) == ["y", word]


def test_a_name_lost_to_the_encoding_points_to_the_option(cli):
    file = cli.write("y,город\n1,2\n2,4\n3,7\n".encode("cp1251"))
    assert "--encoding" in cli.refusal("fit", file, "--y", "y", "--x", "город")
    assert cli.json("fit", file, "--y", "y", "--x", "город", "--encoding", "cp1251")["n"] == 3


@given(
    st.lists(st.lists(st.text('ab,"\n ', max_size=4), min_size=4, max_size=4), min_size=1),
    st.sets(st.integers(0, 3), min_size=1),
)
def test_the_scan_finds_the_cells_that_were_written(rows, wanted):
    def line(cells):
        return ",".join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"

    text = "".join(line([*cells, "z" * 1_000]) for cells in rows)
    layout = scan(b"\n" + text.encode(), ",")
    assert layout.fields.tolist() == [5] * len(rows)
    expected = "".join(line(cells[at] for at in sorted(wanted)) for cells in rows)
    assert cells_alone(layout, sorted(wanted)) == b"\n" + expected.encode()


@pytest.mark.parametrize("first", [b"\xc3\xa9", b"\xe9"])
def test_a_bad_byte_matters_only_in_a_cell_that_is_read(cli, any_batches, first):
    text = b"y,x,t\n1,NA,%b\n" % first + b"2,1,a\n3,2,b\n" * 900 + b"4,3,\x81\n"
    assert cli.fit(text)["n"] == 1_801
    message = cli.refusal("fit", "d.csv", "--y", "y", "--x", "t")
    assert "line 1803" in message and "--encoding" in message


@given(st.integers(1, 3), st.integers(1, 40), st.integers(0, 99))
def test_the_starts_of_rows_hold_their_first_cells_whole(columns, longest, seed):
    rng = random.Random(seed)
    kinds = [["7" * rng.randint(0, longest) for _ in range(3)] + ["z" * 90] for _ in range(9)]
    rows = rng.choices(kinds, k=5_000)
    layout = scan("".join(f"\n{','.join(row)}" for row in rows).encode() + b"\n", ",")
    starts = row_starts(layout, columns)
    assert starts or longest * columns > 40
    found = [line.split(",")[:columns] for line in (starts or layout.text).decode().splitlines()]
    assert found[1:] == [row[:columns] for row in rows]


@settings(max_examples=100)
@given(
    st.lists(st.text("12,.e- ;;;NAa", max_size=8), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_few_rows_are_read_as_many_are(cli, monkeypatch, rows, end):
    file, outcomes = cli.write(end.join(["y;x", "1;2,5", "2;1", *rows, ""])), set()
    for few in (0, 2_000):
        monkeypatch.setattr(parsing, "FEW_CELLS", few)
        outcomes.add(cli("describe", file, "--json"))
    assert len(outcomes) == 1
