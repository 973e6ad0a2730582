"""A table's cells stay in their columns, and come back as they were typed."""

import csv
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets.output.tables import write_table
from pavinv.datasets.readers import read_measurements
from pavinv.datasets.readers.cells import bulk
from pavinv.datasets.readers.cells.frames import read_table, to_numbers

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "t.csv"

    return save


def numbers(path):
    return np.column_stack([to_numbers(cells)[0] for _, cells in read_table(path).items()])


def test_a_blank_among_aligned_columns_shifts_nothing():
    table = read_measurements(FAULTS / "tables/aligned_blank.csv").table
    row = table.loc[1, ["load_kn", "asphalt_temp_c", "d0_um", "d1800_um"]]
    assert_allclose(row.tolist(), [50.72, np.nan, 348.0, 78.3])


@pytest.mark.parametrize(
    ("text", "second_row"),
    [
        ("a    b     c\n1    10.5  31\n     20.25 32\n3    30.5  33\n", [np.nan, 20.25, 32]),
        ("a (m)  b (kN)  c (mm)\n    1              31\n    2              32\n", [2, np.nan, 32]),
        ("a b c\n1 10.5 31.5\n2  32.5\n3 30.5 33.5\n", [np.nan] * 3),
        ("a b c\n1 10.5 31.5\n20 32.5\n300 30.5 33.5\n", [np.nan] * 3),
    ],
)
def test_a_short_row_between_spaces_goes_by_alignment_or_is_not_read(saved, text, second_row):
    assert_allclose(numbers(saved(text))[1], second_row)


def test_a_last_number_whose_final_zero_was_dropped_is_read():
    table = read_measurements(FAULTS / "tables/no_final_break.csv").table
    assert table["load_kn"].tolist() == [49.73, 50.72, 50.3]
    assert "problem" not in table


@pytest.mark.parametrize(
    "rows",
    [
        "1,49.70\n2,50.72\n3,50.3",
        "1.50,49.73\n2.25,50.72\n3.75,50.3",
        "1,49.73\n2,50.72\n3,50",
        "1,49.7\n2,50.7\n3,50.",
        "1,49.7\n2,50.7\n3,5",
    ],
)
def test_a_last_number_that_is_seen_to_be_cut_off_is_not_read(saved, rows):
    assert np.isnan(numbers(saved("a,b\n" + rows))[-1, -1])


def test_labels_that_are_one_number_stay_apart():
    survey = read_measurements(FAULTS / "tables/point_ids.csv")
    assert survey.table["point"].tolist() == ["1.1", "1.10", "1.2", "1.20"]
    path = FAULTS / "condition/decimal_ids.csv"
    with path.open() as file:
        assert read_table(path)["section"].tolist() == [r["section"] for r in csv.DictReader(file)]


@pytest.mark.parametrize(
    ("cells", "numeric"),
    [
        (["1.10", "2.50", "7"], True),
        (["1e5", "+2", "17.0"], True),
        (["0.1234567890123456", "", ".5"], True),
        (["1.25", "0.00001", "-0.5", "7"], True),
        (["3", "n/a", "-", ""], True),
        (["007", "8", "9"], False),
        (["none", "NA", "none"], False),
    ],
)
def test_the_users_own_column_is_written_as_typed(saved, tmp_path, cells, numeric):
    path = saved("d0_um,d300_um,own\n" + "".join(f"400,300,{cell}\n" for cell in cells))
    survey = pickle.loads(pickle.dumps(read_measurements(path)))
    write_table(survey.tidy_table(), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        assert [row["own"] for row in csv.DictReader(file)] == cells
    for table in (survey.table, read_table(path)):
        assert pd.api.types.is_float_dtype(table["own"]) == numeric
    assert not survey.edited


def test_full_width_numbers_are_read(saved):
    assert numbers(saved("a,b\n1.5,2\n４９．７,－３\n")).tolist() == [[1.5, 2], [49.7, -3]]


def test_a_repeated_heading_is_two_columns(saved):
    assert numbers(saved("a,a\n1,2\n")).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("D0 (µm),D300 (µm),Air temp (°C),note", "cp1252"),
        ("d0_um,d300_um,Air temp [°C],note", "cp1252"),
        ("D0;D300;Air temp;Straße\nµm;µm;°C;", "cp1252"),
        ("D0(μm),D300(μm),Air temp (C),备注", "gbk"),
        ("D0 (µm),D300 (µm),Air temp (°C),Примечание", "cp1251"),
    ],
)
def test_units_survive_a_windows_code_page(saved, header, encoding):
    row = "400;300;18;x" if ";" in header else "400,300,18,x"
    table = read_measurements(saved(f"{header}\n{row}\n".encode(encoding))).table
    assert table.iloc[0, :3].to_dict() == {"d0_um": 400, "d300_um": 300, "air_temp_c": 18}
    assert table.columns[3] in header


ODD_ROWS = [
    "5,40.5,400.25,300,1.5,x",
    "5,,400,300,,",
    "5,n/a,inf,1e999,1.50,'=1",
    '5,"40,5",True,0x10,007,"a, ""b"""',
    '5,40,400,300,1.5,"two\nlines"',
    "5,40,400,300,1.5,x,7",
    "5 , 40 ,400",
    "",
    "# a remark",
    "station_m,load_kn,d0_um,d300_um,own,note",
]


@pytest.mark.parametrize("odd", ODD_ROWS)
@pytest.mark.parametrize("european", [False, True])
def test_a_long_table_reads_as_it_would_row_by_row(saved, monkeypatch, odd, european):
    rows = [f"{n},{40 + n % 7}.5,{400 + n % 9}.25,300,1.5,x" for n in range(900)]
    text = "\n".join(["Road 5", ODD_ROWS[-1], *rows[:450], odd, *rows[450:], ""])
    path = saved(text.replace(",", ";").replace(".", ",") if european else text)
    assert bulk.outline(path.read_text(), "t").middle
    quick = read_measurements(path).table, read_table(path)
    monkeypatch.setattr(bulk, "END_LINES", 10_000)
    pd.testing.assert_frame_equal(quick[0], read_measurements(path).table, check_exact=True)
    pd.testing.assert_frame_equal(quick[1], read_table(path), check_exact=True)
