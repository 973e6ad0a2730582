"""Reading and writing large synthetic surveys, beside pandas where it can do the same."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ...datasets.output.tables import write_table
from ...datasets.readers import read_measurements
from .timing import Timing, cpu_seconds

DROPS = 100_000
SAMPLES = 200_000
OFFSETS_MM = np.array([0, 200, 300, 450, 600, 900, 1200, 1500, 1800])


def run() -> list[Timing]:
    """CPU time to read 100,000 drops and a long FBG log, and to write a table of results."""
    random = np.random.default_rng(0)
    basins = random.uniform(200, 600, (DROPS, 1)) / (1 + OFFSETS_MM / 500)
    survey = pd.DataFrame(basins.round(1), columns=[f"d{offset}_um" for offset in OFFSETS_MM])
    survey.insert(0, "load_kn", random.uniform(40, 60, DROPS).round(2))
    survey.insert(0, "station_m", np.arange(DROPS) // 4 * 25)
    results = pd.DataFrame(random.lognormal(5, 2, (DROPS, 60))).add_prefix("column")

    with tempfile.TemporaryDirectory() as scratch:
        table, f25, log, output = (
            Path(scratch, name) for name in ("a.csv", "a.f25", "log", "b.csv")
        )
        noted = survey.assign(lane="NB", remark=random.choice(["", "patch, old", "crack"], DROPS))
        east, north = random.uniform(1e5, 2e5, (2, DROPS)).round(2)
        f25.write_text(_f25(basins))
        log.write_text(_log(random))
        return [
            _csv("CSV", survey, table),
            _csv("CSV with text and CRLF", noted, table, ending="\r\n"),
            _csv("CSV with semicolons and a title", survey, table, "Road 5\n", ";", ","),
            _csv("CSV with two unread columns of numbers", survey.assign(x=east, y=north), table),
            Timing(
                f"Read {DROPS:,} drops from F25", cpu_seconds(lambda: read_measurements(f25), 2)
            ),
            Timing(
                f"Find the load events in {SAMPLES:,} samples of 6 gratings",
                cpu_seconds(lambda: read_measurements(log), repeats=2),
            ),
            Timing(
                f"Write {DROPS:,} rows of 60 columns as CSV",
                cpu_seconds(lambda: write_table(results, output), repeats=1, warm_up=False),
                "DataFrame.to_csv",
                cpu_seconds(lambda: results.to_csv(output, index=False), repeats=1, warm_up=False),
            ),
        ]


def _csv(
    kind: str,
    survey: pd.DataFrame,
    path: Path,
    title: str = "",
    separator: str = ",",
    mark: str = ".",
    ending: str = "\n",
) -> Timing:
    text = survey.to_csv(index=False, sep=separator, decimal=mark, lineterminator=ending)
    path.write_text(title + text, newline="")
    return Timing(
        f"Read {DROPS:,} drops from {kind}",
        cpu_seconds(lambda: read_measurements(path)),
        "pandas.read_csv",
        cpu_seconds(
            lambda: pd.read_csv(path, sep=separator, decimal=mark, skiprows=int(bool(title)))
        ),
        "pandas is told the layout, and only parses",
    )


def _f25(basins: np.ndarray) -> str:
    lines = [
        "5001,25.80,1,40,3,1",
        "5010" + ",0" * 12,
        "5020,150," + ",".join(map(str, OFFSETS_MM)),
    ]
    for index, basin in enumerate(basins):
        if index % 4 == 0:
            lines += [
                "5280,0,100000.0,52.1000000,4.2000000,0.3",
                f"5301,0,1,3,2,{index // 4 * 25},1,1,R1,2024,05,03,09,00",
                '5302,0,1,8,0,0,0,0,0,"    "',
                "5303,0,18.5,20.0,15.0",
            ]
        lines.append(f"{index % 4 + 1:4},   707," + ",".join(f"{value:6.1f}" for value in basin))
    return "\n".join(lines) + "\n"


def _log(random: np.random.Generator) -> str:
    """ENLIGHT rows at 100 Hz, with a load every ten seconds and a lost peak in one row of 100."""
    time = np.arange(SAMPLES) / 100
    shift = 0.1 * np.exp(-((time % 10 - 5) ** 2) * 10)
    peaks = 1525 + 6 * np.arange(6) + shift[:, None] + random.normal(0, 1e-3, (SAMPLES, 6))
    rows = (row[: 6 - (index % 100 == 99)] for index, row in enumerate(peaks))
    return "".join(
        f"{instant:.2f}\t{len(row)}\t" + "\t".join(f"{peak:.5f}" for peak in row) + "\n"
        for instant, row in zip(time, rows, strict=True)
    )
