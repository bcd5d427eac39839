import json

import pytest

ROWS = [{"y": y, "x": x} for x, y in enumerate([2, 4, 5, 4, 7])]
MODEL = ["--y", "y", "--x", "x"]
LAYOUTS = {
    "lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "array": json.dumps,
    "indented array": lambda rows: "\ufeff" + json.dumps(rows, indent=1),
    "indented objects": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
}


@pytest.fixture(params=LAYOUTS)
def dump(request, small_batches, monkeypatch):
    monkeypatch.setattr("olscli.reading.formats.jsonarray.CHUNK_BYTES", 97)
    return LAYOUTS[request.param]


def test_nan_late_keys_and_nesting(cli, dump):
    early = [{"y": 1, "z": [float("nan"), {"x": "}],"}], 'a"b': 1}] * 3000
    fit = cli.fit(dump([*early, {"y": 1, "x": float("nan")}, *ROWS]))
    assert (fit["n"], cli.table(fit)[1, 0]) == (5, pytest.approx(1))
    assert list(cli.json("describe", "d.csv")["columns"]) == ["y", "z", 'a"b', "x"]


def test_numbers_are_not_read_as_text(cli, dump):
    rows = [{"y": row["y"], "x": row["x"] + 1.125} for row in ROWS]
    rows[-1]["x"] = "5,125"
    assert cli.table(cli.fit(dump(rows), "--decimal", ","))[1, 0] == pytest.approx(1)


def test_long_integers_stay_apart(cli, dump):
    rows = [row | {"g": 2**70 + row["x"] % 3} for row in ROWS]
    assert cli.fit(dump(rows), "--cluster", "g")["clusters"] == {"g": 3}


def test_a_cut_off_file(cli, dump):
    assert "JSON object" in cli.refusal("fit", cli.write(dump(ROWS)[:-6]), *MODEL)


def test_what_is_no_list_of_rows(cli):
    for text, words in [
        (json.dumps(ROWS)[:-1], "never closes"),
        (json.dumps([*ROWS, 3]), "row 6"),
        (json.dumps({"data": ROWS}), "under 'data'"),
        ("{}\n{}\n", "is empty"),
    ]:
        assert words in cli.refusal("fit", cli.write(text), *MODEL)


def test_lines_are_chosen_or_refused(cli, small_batches):
    text = LAYOUTS["lines"](ROWS * 100)
    assert cli.fit(text + "junk\n", "--lines", "11:480")["n"] == 470
    assert "line 501" in cli.refusal("fit", "d.csv", *MODEL, "--lines", "11:")
    array = cli.write(json.dumps(ROWS))
    assert "--lines does not apply" in cli.refusal("fit", array, *MODEL, "--lines", "2:", status=2)
