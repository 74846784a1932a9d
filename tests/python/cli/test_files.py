"""A file as people save it gives the clean file's values, or a message that names the cause."""

import datetime
import gzip

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from command import facts, printed, refusal, run
from switchrs.cli.files import Source, numbers

CLEAN = "date,y,Météo,b\n2024-01-30,1234.5,1200.25,-7\n2024-01-31,,1300,2500.5\n2024-02-01,9,8,7\n"
VALUES = {"y": [1234.5, None, 9], "Météo": [1200.25, 1300, 8], "b": [-7, 2500.5, 7]}
DAYS = [datetime.date(2024, 1, 30), datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
MESSY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": GERMAN,
    "points in thousands": GERMAN.replace("1234", "1.234").replace("1300", "1.300"),
    "spaces in thousands": GERMAN.replace("1234", "1\u202f234").replace("1300", "1 300"),
    "commas in thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("1300", '"1,300"'),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " , ").replace("date", " DATE").replace(" y ", " Y "),
    "title": "Load, by day\nExported: 2024-02-02\n\n" + CLEAN,
    "padded title": "Load;;;\n;;;\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "note below": CLEAN + "\nSource: the grid operator\n",
    "count below": CLEAN + "(3 rows)\n",
    "units": CLEAN.replace("b\n", "b\n,MW,MW,-\n"),
    "totals": CLEAN + "Total,1243.5,2508.25,2500.5\nMean,1,2,3\n",
    "joined files": CLEAN.replace("2024-02", "date,y,Météo,b\n2024-02"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded quotes": CLEAN.replace("1234.5", ' "1,234.5" '),
    "NA": CLEAN.replace(",,", ",NA,"),
    "#N/A": CLEAN.replace(",,", ",#N/A,"),
    "accounts": CLEAN.replace("-7", "($7.00)").replace("1300", "1300 €").replace(",9,", ",900%,"),
    "minus sign": CLEAN.replace("-7", "−7"),
    "loose accents": CLEAN.replace("é", "e\u0301"),
}


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="table.csv"):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return str(tmp_path / name)

    return save


def assert_clean(sheet):
    assert len(sheet.names) == 4
    assert {name: sheet.numbers(sheet.lookup(name)).to_list() for name in VALUES} == VALUES
    assert sheet.times(sheet.lookup("date")).to_list() == DAYS


@pytest.mark.parametrize("form", MESSY)
@pytest.mark.parametrize("hint", [None, "y"])
def test_messy_text_has_the_clean_values(saved, form, hint):
    assert_clean(Source(saved(MESSY[form])).read(hint))


def test_other_formats_have_the_clean_values(saved, tmp_path):
    table = pl.DataFrame({"date": DAYS} | VALUES, strict=False)
    table.write_parquet(tmp_path / "a.parquet")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        table.write_excel(book, "Data", position="B3")
        book.get_worksheet_by_name("Data").write(0, 0, "A title")
    assert_clean(Source(str(tmp_path / "a.parquet")).read())
    assert_clean(Source(str(tmp_path / "a.xlsx")).read("y"))
    assert_clean(Source(str(tmp_path / "a.xlsx"), sheet="data").read())
    assert_clean(Source(saved(gzip.compress(CLEAN.encode()))).read())
    assert "--sheet" in refusal("track", tmp_path / "a.xlsx")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(saved, encoding):
    path = saved(CLEAN.encode(encoding))
    assert "--encoding" in refusal("combine", path)
    assert_clean(Source(path, encoding=encoding).read())


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%d.%m.%y",
            "%m/%d/%y",
            "%Y/%m/%d",
            "%d-%m-%Y",
            "%d%m%Y",
        ),
        *("%d %B %Y", "%d-%b-%y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y年%m月%d日"),
        *("%Y-%m-%dT00:00:00Z", "%Y-%m-%d 01:00:00+01:00", "%m/%d/%Y 12:00 AM", "%d.%m.%Y 0:00"),
        *("%Y-%m-%d 00:00:00.000", "%Y%m%dT000000", "%a, %d %b %Y 00:00:00 GMT"),
        *("%d %m %Y", "%Y_%m_%d", "%a %b %d 00:00:00 %Y", "0:00 %d/%m/%Y", "%Y-%m-%d 00"),
        *("%d.%m.%Y 00.00", "%Y-%m-%d 00:00 CET", "%d.%m.%Y 00:00 - %d.%m.%Y 01:00"),
    ],
)
def test_dates_in_any_common_spelling(saved, spelling):
    sheet = Source(saved("when;y\n" + "".join(f"{day:{spelling}};1\n" for day in DAYS))).read()
    assert sheet.kind("when") == "dates" or spelling == "%d%m%Y"
    assert sheet.times("when").to_list() == DAYS


@pytest.mark.parametrize(
    "cell",
    [
        "2024-04",
        "Apr 2024",
        "April 2024",
        "Apr-24",
        "2024Q2",
        "Q2 2024",
        "2024M04",
        "04/2024",
        "2024-W14",
        "April 1st, 2024",
    ],
)
def test_periods_are_their_first_day(saved, cell):
    sheet = Source(saved(f"when;y\n{cell};1\n")).read()
    assert sheet.kind("when") == "dates"
    assert sheet.times("when").to_list() == [datetime.date(2024, 4, 1)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,y,a\n01/02/2024,1,2\n01/03/2024,1,2\n", ["row 2", "01/02/2024", "--dates dmy"]),
        ("date,y,a\n24/01/30,1,2\n24/01/31,1,2\n", ["--dates ymd"]),
        ("date,y,a\nJan 30,1,2\nJan 31,1,2\nFeb 01,1,2\n", ["row 2", "not a date"]),
        ("y;a\n1.234;987\n5;6\n", ["row 2", "1.234", "--decimal"]),
        ('y,a\n7,8\n"1,234",987\n', ["row 3", "1,234", "--decimal"]),
        ("Title\n\ny,a,b\n1,2,3\n2,oops,4\n3,4,5\n", ["row 5 of column 'a'", "'oops'"]),
        ("y,a,b\n1,#DIV/0!,3\n2,#DIV/0!,4\n3,4,5\n", ["row 2 of column 'a'"]),
        ("y,a\n1,2\n1,234,5\n3,4\n", ["row 3 has more cells"]),
        ("y,a\n1,2\n1,2,,5\n3,4\n", ["row 3 has more cells"]),
        ('y,a,note\n1,2,"big\n2,3,x\n3,4,"small\n', ["line 2", "quote"]),
        ("y,a,b\n" + "1,later,2\n" * 9 + "1,2,3\n", ["row 2 of column 'a'", "'later'"]),
        ("shop,y,a\nx,1,2\nz,3,4\nTotal,4,6\n", ["row 4", "'Total'"]),
        ("date,origin,y,a\n2024-01-03,2024-01-01,1,2\n", ["'origin'", "--cutoff"]),
        ("year,month,y,a\n2024,12,1,2\n2024,13,1,2\n", ["row 3 of column 'month'"]),
        ("y,a,b\n1,2,3.5 MW\n", ["row 2 of column 'b'", "'3.5 MW'"]),
        ("ym,y,a\n" + "".join(f"{202412 - k},1,2\n" for k in range(12)), ["'ym'", "--time"]),
        ("y a\n1 2\n3 4\n", ["--delimiter"]),
        ("y,a,a\n1,2,3\n", ["two columns are called 'a'"]),
        ("1.5,2.5\n3.5,4.5\n", ["--no-header"]),
        ("y,a\n", ["no rows"]),
        ("", ["empty"]),
        ("date,y,a\n2024-01-01,1,2\n\n2024-01-01,1,2\n", ["rows 2 and 4", "--by"]),
        ("made,for,y,a\n2024-01-01,2024-01-02,1,2\n", ["--time"]),
        ("y,a\n1,2\n\n3,inf\n", ["row 4"]),
        ("PAR1 and no more", ["Parquet"]),
        ("PK\x03\x04 and no more", ["workbook"]),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(saved, text, words):
    message = refusal("combine", saved(text))
    assert all(word in message for word in words), message


def test_the_flags_settle_it(saved):
    path = saved("date;y\n01/02/2024;1.234\n")
    sheet = Source(path, decimal=",", dates="mdy").read()
    assert (sheet.times("date")[0].day, sheet.numbers("y")[0]) == (2, 1234)
    sheet = Source(path, decimal=".", dates="dmy").read()
    assert (sheet.times("date")[0].day, sheet.numbers("y")[0]) == (1, 1.234)
    sheet = Source(saved(" 1.5  2\n-3 4\n"), delimiter="space", no_header=True).read()
    assert sheet.numbers("column_1").to_list() == [1.5, -3]


@pytest.mark.parametrize(
    "cells", [("Dec-49", "Jan-50", "Feb-70"), ("12.1949", "01.1950", "02.1970")]
)
def test_months_of_the_last_century_keep_their_order(saved, cells):
    sheet = Source(saved("t,y\n" + "".join(f"{cell},1\n" for cell in cells))).read()
    assert sheet.times("t").dt.year().to_list() == [1949, 1950, 1970]


def test_a_lone_column_may_have_decimal_commas(saved):
    assert Source(saved("flow\n1,5\n3\n2,25\n")).read().numbers("flow").to_list() == [1.5, 3, 2.25]


def test_a_lone_columns_bad_first_cell_is_not_its_name(saved):
    assert "row 2 of column 'flow'" in refusal("changepoints", saved("flow\n#DIV/0!\n1\n2\n"))
    assert Source(saved("The Nile\nBy year\n\nflow\n1\n2\n")).read().names == ["flow"]
    assert Source(saved("Nile\nExported: today\nflow\n1\n2\n")).read().names == ["flow"]


def test_a_quote_inside_a_word_joins_no_rows(saved):
    sheet = Source(saved('y,part\n1,5" pipe\n2,bolt\n3,6" pipe\n')).read()
    assert sheet.labels("part").to_list() == ['5" pipe', "bolt", '6" pipe']


@pytest.mark.parametrize(
    "cells",
    [
        ("30. Januar 2024", "31. Januar 2024", "1. Februar 2024"),
        ("30 janv. 2024", "31 janv. 2024", "1er févr. 2024"),
        ("30 de enero de 2024", "31 de enero de 2024", "1 de febrero de 2024"),
        ("20240130", "20240131", "20240201"),
    ],
)
def test_dates_in_other_languages_and_without_separators(saved, cells):
    sheet = Source(saved("when;y\n" + "".join(f"{cell};1\n" for cell in cells))).read()
    assert (sheet.kind("when"), sheet.times("when").to_list()) == ("dates", DAYS)


@pytest.mark.parametrize(
    ("head", "rows", "last"),
    [
        ("Year,Month", ["2023,12", "2024,1", "2024,2"], "2024-02-01"),
        ("Jahr,Monat", ["2023,Dez", "2024,Januar", "2024,März"], "2024-03-01"),
        ("year,quarter", ["2023,Q4", "2024,Q1", "2024,Q2"], "2024-04-01"),
        ("year,week", ["2023,52", "2024,1", "2024,2"], "2024-01-08"),
        ("day,month,year", ["31,12,2023", "1,1,2024", "2,1,2024"], "2024-01-02"),
        ("date,hour", ["2024-01-30,9", "2024-01-30,24", "2024-01-31,1"], "2024-01-31 01:00:00"),
        (
            "Date,Time",
            ["1/30/2024,12:30 AM", "1/30/2024,9:00 AM", "1/30/2024,1:05 PM"],
            "2024-01-30 13:05:00",
        ),
    ],
)
def test_a_time_may_be_spread_over_columns(saved, head, rows, last):
    cells = ["1,2,1.5", "4,2,3.5", ",7,8.5"]
    newest_first = [f"{time},{own}\n" for time, own in zip(rows, cells, strict=True)][::-1]
    found = facts("combine", saved(f"{head},y,a,b\n" + "".join(newest_first)))
    expected = facts("combine", saved("y,a,b\n" + "\n".join(cells)))["without_outcome"][0]
    waiting = {"row": 2, found["columns"]["time"]: last, "prediction": expected["prediction"]}
    assert found["without_outcome"] == [waiting]


def test_a_flag_is_no_forecast_but_numbered_and_biased_ones_are(saved):
    loads = [40_000 + 3571 * (k * k % 13) for k in range(20)]
    rows = [f"{y},{k % 2},{y + 0.5},{y - 9},{y + 90_000}\n" for k, y in enumerate(loads)]
    found = facts("combine", saved("y,holiday,p1,p2,biased\n" + "".join(rows)))
    assert found["columns"]["forecasts"] == ["p1", "p2", "biased"]


def test_a_bad_cell_far_down_is_not_skipped(saved):
    rows = ["1.5,2.5,3.5"] * 5000
    rows[4321] = "1.5,2.5,3.5x"
    assert "row 4323 of column 'b'" in refusal("combine", saved("y,a,b\n" + "\n".join(rows)))


@given(
    st.lists(st.integers(-(10**14), 10**14), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_grouped_numbers_keep_their_value(cents, marks):
    cells = [f"{own / 100:,.2f}".translate(str.maketrans(",.", marks)) for own in cents]
    text = numbers.plain(pl.Series(cells))
    assert numbers.parsed(text, numbers.mark_shown(text)).to_list() == [own / 100 for own in cents]


def test_only_forecasts_are_taken_for_forecasts(saved):
    head = ",count,StoreID,shop,year,when,note,y,ets,ets-lo-90,ets-hi-90,yhat_lower,zero,blank\n"
    rows = [
        f"{k},{k + 7},3,9001,2024,2024-01-{k + 1:02},ok,{k % 5},{k % 4},-1,9,0.5,0,\n"
        for k in range(12)
    ]
    path = saved(head + "".join(rows))
    found = facts("combine", path)
    assert found["columns"]["forecasts"] == ["ets", "zero"]
    assert len(found["ignored"]) == 10
    assert "forecasts: ets, zero; time: when" in printed("combine", path)
    assert facts("combine", path, "--forecasts", "shop,ETS")["columns"]["forecasts"] == [
        "shop",
        "ets",
    ]


def test_names_stay_text(saved, tmp_path):
    path = saved("y,=1+1,$a_$<b>,note\n1,-2,3,@SUM(A1)\n2,3,4,{=A1}\n")
    for name in "out.csv", "out.xlsx":
        printed("combine", path, "-o", tmp_path / name, "--plot", tmp_path / "out.svg")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[0].startswith("y,'=1+1,$a_$<b>,note,")
    assert lines[1].startswith("1,-2,3,'@SUM(A1),")
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [cells[0][1], cells[1][1], cells[1][3], cells[2][3]] == ["=1+1", -2, "@SUM(A1)", "{=A1}"]
    assert facts("combine", tmp_path / "out.csv")["columns"]["forecasts"] == ["=1+1", "$a_$<b>"]


def test_output_keeps_the_dialect_and_the_cells(saved):
    lines = run("combine", saved("id;y;a;b\n007;1,5;1,25;1,25\n"), "-o", "-").out.splitlines()
    assert lines[1].startswith("007;1,5;1,25;1,25;1,25;")


@pytest.mark.parametrize("zone", ["+01:00", " -0500", "Z", " CET"])
def test_an_output_keeps_the_zones_of_times(saved, tmp_path, zone):
    times = [f"2024-01-0{day} 00:00:00{zone}" for day in (1, 2, 3)]
    path = saved("date,y\n" + "".join(f"{time},1\n" for time in times))
    for name in "out.parquet", "out.xlsx":
        printed("changepoints", path, "-o", tmp_path / name)
        assert Source(str(tmp_path / name)).read().grid.cells["date"].to_list() == times


def test_a_workbook_keeps_the_zone_of_a_parquet_file(tmp_path):
    times = pl.Series(DAYS).cast(pl.Datetime).dt.replace_time_zone("Europe/Paris")
    pl.DataFrame({"date": times, "y": [1, 2, 4]}).write_parquet(tmp_path / "in.parquet")
    printed("changepoints", tmp_path / "in.parquet", "-o", tmp_path / "out.xlsx")
    cells = Source(str(tmp_path / "out.xlsx")).read().grid.cells
    assert cells["date"][0] == "2024-01-30 00:00:00+01:00"


DAILY = [datetime.date(2023, 12, 1) + datetime.timedelta(k) for k in range(70)]
PERIODS = {
    "Day": [f"{day:%d-%b}" for day in DAILY],
    "when": [f"{day:%a %d %B}" for day in DAILY],
    "Quarter": [f"FY{2000 + k // 4} Q{k % 4 + 1}" for k in range(20)],
    "fiscal": [f"Q{k % 4 + 1} FY{k // 4:02}" for k in range(20)],
    "half": [f"H{k % 2 + 1} {2000 + k // 2}" for k in range(20)],
    "label": [f"Week {k}" for k in range(1, 20)],
    "Month": ["Oct", "Nov", "Dec", "Jan", "Feb", "Mar"],
    "Hour": [f"{k}:00" for k in range(24)],
}


@pytest.mark.parametrize("name", PERIODS)
def test_times_that_name_no_date_are_not_run_backwards(saved, name):
    rows = [f"{cell},{k % 3},2.5\n" for k, cell in enumerate(PERIODS[name])]
    assert facts("combine", saved(f"{name},y,a\n" + "".join(rows)))["rows"] == len(rows)
    path = saved(f"{name},y,a\n" + "".join(rows[::-1]))
    assert all(word in refusal("combine", path) for word in (name, "--time", "--keep-order"))
    printed("combine", path, "--keep-order")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("t,y,a,b\n1,10.5,11.5,12.5\n2,11.5,12.5\n3,10.5,11.5,12.5\n", 3),
        ("t,y,a,b\n1,10.5,11.5,12.5\n2,11.5,12.5\n", 3),
        ("t,y,a,b\n2,11.5,12.5\n", 2),
        ("t,y,a,b\n1,10.5,11.5,12.5\n2,10.5,1", 3),
        ("t,a,b,y\n1,10.5,11.5,12.5\n2,10.5,1", 3),
        ("t,a,b,y\n1,10.5,11.5,12.5\n2,11.5,12.5\n3,10.5,11.5,12.5\n", 3),
        ('note,y,a,b\n"x,\ny",1,2,3\n\n"p,q",1,2\nz,1,2,3\n', 4),
        ('note,y,a,b\n5" pipe,1,2,3\nbolt,1,2\nnut,1,2,3\n', 3),
    ],
)
def test_a_row_that_may_have_lost_a_cell_is_refused(saved, text, row):
    message = refusal("combine", path := saved(text))
    assert f"row {row} has 3 of the header's 4 cells" in message
    assert "--short-rows" in message
    printed("combine", path, "--short-rows")


@pytest.mark.parametrize(
    "text",
    [
        "t,a,b,y\n1,10.5,11.5,12.5\n2,10.5,11.5,\n3,10.5,11.5,\n",
        "t,a,b,y\n1,10.5,11.5,12.5\n2,10.5,11.5,",
        "t,a,b,y\n2,10.5,11.5,\n1,10.5,11.5,12.5\n",
        "t,y,a,note\n1,10.5,11.5,\n2,10.5,11.5,storm\n3,10.5,11.5,\n",
        "t,y,a,note\n" + "".join(f"{k},10.5,11.5,\n" for k in range(12)),
        "date,y,a,b\n2024-01-30,1,2,3\n2024-01-31,,,\n2024-02-01,1,2,3\n",
    ],
)
def test_rows_may_omit_empty_cells_where_none_can_have_moved(saved, text):
    bare = "\n".join(line.rstrip(",") for line in text.split("\n"))
    assert facts("combine", saved(bare)) == facts("combine", saved(text))
