from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import load_model, open_database, simulate

STORED = Path(__file__).parents[1] / "stored"
ROAD = """
solver = "static"
load = { force = "40 kN", radius = "150 mm", duration = "30 ms" }
sensors = { offsets = ["0 mm", "300 mm", "600 mm", "900 mm", "1200 mm", "1500 mm", "1800 mm"] }
layers = [
  { material = "asphalt", thickness = "200 mm" },
  { name = "base", material = "granular", thickness = "300 mm" },
  { material = "subgrade" },
]
"""
MODULI = {"asphalt.modulus": "4GPa", "base.modulus": "300MPa", "subgrade.modulus": "80MPa"}
SET = " ".join(f"--set {name}={value}" for name, value in MODULI.items())


@pytest.fixture
def files(pavinv):
    """A road with its forward network, and runs of a plate on a half-space, of which one failed."""
    Path("road.toml").write_text(ROAD)
    Path("net.h5").write_bytes((STORED / "forward-v1.h5").read_bytes())
    modulus = np.geomspace(20, 200, 40)
    runs = pd.DataFrame({"soil_modulus_mpa": modulus, "load_kn": 40, "d0_um": 1.49e5 / modulus})
    runs.loc[3, "d0_um"] = np.nan
    runs.to_csv("runs.csv", index=False)
    runs.rename(columns={"d0_um": "d0"}).to_csv("bare.csv", index=False)


@pytest.mark.parametrize(
    "command",
    [
        f"simulate road.toml {SET} -o out/results.csv",
        "generate road.toml -n 60 -o out/samples.h5",
        "study sweep road.toml -n 8 -o out",
        "study reliability road.toml -n 20 -o out",
        "study sensitivity road.toml -n 64 -o out",
        f"study identifiability road.toml {SET} -o out",
    ],
)
def test_a_command_that_is_given_an_emulator_says_so_and_needs_no_solver(
    pavinv, files, command, monkeypatch
):
    monkeypatch.delattr("pavinv.datasets.solvers.layered.solver.basin_forward")
    code, output = pavinv(f"{command} --emulator net.h5")
    assert code == 0
    assert "those of the forward network net.h5" in output


def test_a_forward_network_is_a_model_by_itself(pavinv, files):
    simulate(load_model("road.toml"), MODULI).filter(regex="^d|^load").to_csv("a.csv", index=False)
    code, output = pavinv("backcalc net.h5 a.csv -o out")
    assert code == 0
    assert "those of the forward network net.h5" in output
    found = pd.read_csv("out/results.csv").filter(regex="_modulus_mpa$")
    assert_allclose(found, [[4000, 300, 80]], rtol=0.02)


def test_import_counts_what_it_leaves_out_and_keeps_a_file_that_it_displaces(pavinv, files):
    Path("runs.h5").write_text("my notes")
    code, output = pavinv("import runs.csv -o runs.h5 --overwrite")
    assert code == 0
    for words in (
        "soil.modulus: unknown, 20 MPa to 200 MPa",
        "1 of 40 runs",
        "39 runs are too few",
    ):
        assert words in output
    assert len(open_database("runs.h5").imported_table()) == 40
    assert Path("runs.h5.1.bak").read_text() == "my notes"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import bare.csv -o runs.h5", "d0 needs a unit"),
        ("import runs.csv --model road.toml -o runs.h5", "lacks the column asphalt_modulus_mpa"),
        ("import runs.csv --model road.toml --sensor d0_um -o runs.h5", "--parameter, --sensor,"),
        ("import runs.csv -o runs.csv --overwrite", "also an input"),
        ("import runs.csv -o net.h5", "--overwrite"),
        ("train net.h5 --forward --target base.modulus -o new.h5", "Leave out --target"),
        ("export net.h5 -o net.csv", "ends in .onnx"),
        ("export runs.csv -o net.onnx", "not a readable pavinv network"),
        ("generate road.toml -n 60 --emulator net.h5 -o net.h5 --overwrite", "also an input"),
        ("simulate net.h5 --emulator net.h5", "Leave out --emulator"),
        (f"simulate '{STORED}/database-v1.h5'", "is a database. Give a model file"),
        (f"simulate road.toml --emulator '{STORED}/network-v1.h5'", "Give a pavinv forward"),
    ],
)
def test_bad_input_gets_a_clear_error_and_changes_no_file(pavinv, files, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, output = pavinv(command)
    assert code == 1
    assert message in output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
