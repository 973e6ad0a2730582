"""A drop gets the thickness of its own place, or the join is refused or reported."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import load_model
from pavinv.datasets.errors import InputError
from pavinv.datasets.model.notices import Severity
from pavinv.datasets.readers import read_measurements
from pavinv.inversion import backcalculate

FAULTS = Path(__file__).parents[1] / "faults"
ASPHALT = "asphalt_thickness_mm"


def joined(survey, cores):
    return read_measurements(
        FAULTS / f"tables/{survey}.csv", thickness=FAULTS / f"thickness/{cores}.csv"
    )


def moduli(survey):
    model = load_model(FAULTS / "models/road.toml")
    table = backcalculate(model, survey, method="solver", engineering=False).table
    return table[[f"{layer}_modulus_mpa" for layer in ("asphalt", "base", "subgrade")]]


@pytest.fixture
def join(tmp_path):
    def join(cores, **columns):
        (tmp_path / "cores.csv").write_text(cores.replace("H", ASPHALT))
        table = pd.DataFrame(columns | {"d0_um": 400.0})
        return read_measurements(table, thickness=tmp_path / "cores.csv")

    return join


def test_each_carriageway_gets_its_own_thickness():
    survey = joined("two_way", "radar_two_way")
    table = survey.table
    assert_allclose(table[ASPHALT], np.where(table["Direction"] == "NB", 250, 120))
    medians = moduli(survey).groupby(table["Direction"]).median()
    assert_allclose(medians, [[5000, 300, 150], [5000, 300, 50]], rtol=0.1)


def test_no_single_radar_trace_decides_a_station():
    survey = joined("uniform", "radar_noisy")
    assert_allclose(survey.table[ASPHALT], 200, atol=8)
    assert_allclose(moduli(survey).median(), [5000, 300, 80], rtol=0.05)


def test_a_patch_replaces_only_its_own_part_of_a_stretch():
    table = joined("clean", "patch").table.query("station_m <= 250")
    assert_allclose(table[ASPHALT], np.where(table["station_m"].between(50, 75), 120, 250))


def test_depths_to_interfaces_give_the_layers_between():
    model = load_model(FAULTS / "models/road.toml")
    result = backcalculate(model, joined("uniform", "cumulative"), method="solver")
    assert_allclose(
        result.table[["layer1_thickness_mm", "layer2_thickness_mm"]].iloc[0], [200, 300]
    )
    assert "base.thickness is from the column Layer 2 depth (mm) less" in " ".join(result.origins)


@pytest.mark.parametrize(
    ("cores", "cause"),
    [
        ("far_away", "lies near a station .* none is used"),
        ("two_lanes", "differs by lane"),
        ("base_depth", r"Base depth \(mm\) could be a layer's thickness, or a depth"),
    ],
)
def test_cores_that_are_far_or_ambiguous_are_refused(cores, cause):
    with pytest.raises(InputError, match=cause):
        joined("clean", cores)


@pytest.mark.parametrize(
    ("cores", "cause"),
    [
        ("from_m,to_m,H\n0,60,100\n40,90,200\n", "overlap at 50 m"),
        ("from_m,to_m,H\n0,60,100\n0,60,200\n", "overlap at 0 m"),
        ("station_m,road,H\n0,A1,100\n0,A2,200\n", "differs by feature at 2 rows"),
        ("station_m,Layer 1 depth (mm),Layer 2 depth (mm)\n0,200,150\n", "Layer 2 depth"),
    ],
)
def test_other_ambiguous_joins_are_refused(join, cores, cause):
    with pytest.raises(InputError, match=cause):
        join(cores, station_m=[0, 50])


@pytest.mark.parametrize(
    ("label", "cored", "tested"),
    [
        ("road", ["A1", "A2"], ["a2", "A1"]),
        ("direction", ["North", "Southbound"], ["SB", "NB"]),
        ("visit", ["before", "after"], ["after", "before"]),
        ("file", ["a.csv", "b.csv"], ["b.csv", "a.csv"]),
    ],
)
def test_every_label_of_a_place_decides_the_join(join, label, cored, tested):
    cores = f"station_m,{label},H\n0,{cored[0]},100\n0,{cored[1]},200\n"
    survey = join(cores, station_m=[0, 0], **{label: tested})
    assert_allclose(survey.table[ASPHALT], [200, 100])
    assert not survey.notices.of(Severity.CAUTION)


def test_the_counts_leave_out_rows_that_have_their_own_thickness(join):
    survey = join(
        "station_m,H\n0,100\n5000,200\n", station_m=[0, 10, 2000], **{ASPHALT: [90, None, None]}
    )
    assert_allclose(survey.table[ASPHALT], [90, 100, np.nan])
    assert any("for 1 of 3 rows" in note for note in survey.notes)
    assert "1 of 3 rows get no" in survey.notices.sentences(Severity.CAUTION)[0]


@pytest.mark.parametrize(
    ("cores", "columns", "caution"),
    [
        ("station_m,H\n0,100\n", {"direction": ["NB", "SB"]}, "does not say its direction"),
        ("station_m,Spur,H\n0,1,100\n0,2,250\n", {}, "very different values"),
        ("station_m,H\n0,100\n5,broken\n", {}, "line 3"),
        ("station_m,H\n0,100\n,120\n", {}, "no station"),
    ],
)
def test_a_doubtful_join_is_reported(join, cores, columns, caution):
    survey = join(cores, station_m=[0, 10], **columns)
    assert caution in survey.notices.sentences(Severity.CAUTION)[0]
