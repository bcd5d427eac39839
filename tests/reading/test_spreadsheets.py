from datetime import date, time, timedelta

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

Y = [2, 4, 5, 4, 7]
FIT = ["fit", "d.xlsx", "--y", "y", "--x", "x"]


def workbook(x, merges=(), above=(), display=None, **others):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [*above, ["y", "x", *others], *zip(Y, x, *others.values(), strict=True)]:
        sheet.append(row)
    for cell in sheet["B"] if display else []:
        cell.number_format = display
    for merge in merges:
        sheet.merge_cells(merge)
    book.save("d.xlsx")
    return book


def line(cli, *options):
    return cli.table(cli.json(*FIT, *options))[:, 0]


@pytest.mark.parametrize(
    ("x", "display", "expected"),
    [
        ([1.125, 2.125, 3.125, "4,125", "5,1250"], None, [1.275, 1]),
        ([0.1, 0.2, 0.3, 0.4, 0.5], "0%", [1.4, 10]),
        ([timedelta(hours=12 * n) for n in range(1, 6)], "[h]:mm", [1.4, 2]),
        ([0.5, 1, 1.5, 2, 2.5], "h:mm", [1.4, 2]),
        ([-0.5, -0.25, 0, 0.25, 0.5], "h:mm", [4.4, 4]),
        ([time(3 * n) for n in range(1, 6)], None, [1.4, 8]),
        ([date(1970, 1, n + 1) for n in range(1, 6)], "dd/mm/yy", [1.4, 1]),
    ],
)
def test_cells_count_as_stored(cli, x, display, expected):
    workbook(x, display=display)
    assert line(cli) == pytest.approx(expected)


def test_open_document_times_may_be_long_or_negative(cli):
    x = ["-PT24H00M00S", *(f"PT{hours}H00M00S" for hours in (0, 24, 48, 72))]
    pd.DataFrame({"y": Y, "x": x}).to_excel("d.ods", index=False)
    assert cli.table(cli.json("fit", "d.ods", *FIT[2:]))[:, 0] == pytest.approx([3.4, 1])


def test_a_hidden_sheet_is_read_only_by_name(cli):
    book = workbook([2, 4, 6, 8, 10])
    shown = book.copy_worksheet(book.active)
    for number in range(1, 6):
        shown.cell(number + 1, 2, number)
    book["Sheet"].sheet_state = "hidden"
    book.active = 1
    book.save("d.xlsx")
    assert (line(cli)[1], line(cli, "--sheet", "sheet")[1]) == pytest.approx((1, 0.5))


def test_a_merged_cell_fills_its_range_but_a_title_does_not(cli):
    workbook(range(5), ["A1:C1", "C3:C5", "C6:C7"], [["Title"]], g=["a", None, None, "b", None])
    fit = cli.json(*FIT, "--cluster", "g")
    assert (fit["n"], fit["clusters"]) == (5, {"g": 2})
    assert list(cli.json("describe", "d.xlsx")["columns"]) == ["y", "x", "g"]


@pytest.mark.parametrize("engine", ["odf", "xlsxwriter"])
def test_merges_from_pandas(cli, engine):
    frame = pd.DataFrame({"g": list("aabcc"), "x": range(5), "y": Y}).set_index(["g", "x"])
    with open("d.xlsx", "wb") as file:
        pd.concat([frame, frame]).to_excel(file, engine=engine)
    found = cli.json("describe", "d.xlsx")["columns"]["g"]
    assert found["most_common"] == {"a": 4, "c": 4, "b": 2}


def test_a_formula_without_a_result_is_not_missing(cli):
    workbook([1, 2, 3, "=B4+1", 5])
    assert "row 5: column 'x' has a formula with no stored result" in cli.refusal(*FIT)
    workbook(range(5), unused=["=A2"] * 5)
    assert line(cli)[1] == pytest.approx(1)


@pytest.mark.parametrize("calculated", [True, False])
def test_a_placeholder_of_zero_is_no_result(cli, calculated):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "x"])
        for x, y in enumerate(Y):
            sheet.write(x + 1, 0, y)
            sheet.write_formula(x + 1, 1, "=ROW()-2", value=x if calculated else 0)
    if calculated:
        assert line(cli)[1] == pytest.approx(1)
    else:
        assert "no stored result" in cli.refusal(*FIT)


def test_lines_are_the_sheets_rows(cli):
    workbook(range(5), above=[["Title"], []])
    assert cli.json(*FIT, "--lines", "5:7")["n"] == 3
    assert "--sep does not apply" in cli.refusal(*FIT, "--sep", ";", status=2)
