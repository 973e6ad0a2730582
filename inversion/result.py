"""What `backcalculate` returns: an analysis, with its tables and its report."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets.errors import InputError
from ..datasets.output.tables import write_table, write_workbook
from ..datasets.storage.files import PathLike
from .analysis import Analysis
from .design.life import COMPRESSION, life_samples
from .report import overview, page
from .road.review import road_samples
from .tables import results_table, sections_table, stations_table

MAX_SAMPLED = 20_000_000  # samples times rows


@dataclass(frozen=True)
class Result(Analysis):
    """A finished back-calculation. Its `cautions` must reach whoever reads its `table`.

    `Analysis` lists the SI records behind the tables. Wherever a method takes `us`, that asks for
    US customary units: mils, ksi, lbf and feet.
    """

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv: a row for every drop, in the file's order."""
        return results_table(self).infer_objects()

    @cached_property
    def sections(self) -> pd.DataFrame | None:
        """sections.csv: a row for each uniform section and load level. None off a road."""
        return sections_table(self)

    @cached_property
    def stations(self) -> pd.DataFrame | None:
        """stations.csv: a row for each visit to each point. None off a road."""
        return stations_table(self)

    def sample(self, n: int, seed: int = 0) -> dict[str, np.ndarray]:
        """`n` joint samples of every value that is not exact, as `seed` fixes them.

        Each is an SI array of (sample, row), under the name of its parameter, such as
        "base.thickness". What rows share, such as the depth to rock, they share in each sample.
        An unsolved row is NaN. docs/api.md lists what a road adds to its model's parameters.
        """
        if n % 1 or not 1 <= n <= MAX_SAMPLED // len(self.survey) or seed < 0:
            raise InputError(
                f"Ask for 1 to {MAX_SAMPLED // len(self.survey):,} samples of these "
                f"{len(self.survey):,} rows, with a seed of zero or more."
            )
        followers = [road_samples] if self.road else []
        if self.assessment and COMPRESSION in self.assessment.values:
            followers.append(partial(life_samples, self.assessment.responses))
        return self.posterior.sample(int(n), seed, followers)

    def tables(self, us: bool = False) -> dict[str, pd.DataFrame]:
        """The "results" and, for a road, the "stations" and "sections", in US units if `us`."""
        return {"results": self._to_write(us)} | self.by_place(us)

    def by_place(self, us: bool = False) -> dict[str, pd.DataFrame]:
        """Those of the "stations" and the "sections" that it has, in US units if `us`."""
        tables = {
            "stations": stations_table(self, us) if us else self.stations,
            "sections": sections_table(self, us) if us else self.sections,
        }
        return {name: table for name, table in tables.items() if table is not None}

    def summary(self, us: bool = False) -> pd.DataFrame:
        """For each unknown: the median estimate and median 90% interval, in US units if `us`.

        An unknown that the readings mostly cannot determine is marked as such.
        """
        return overview.summary_table(self, us)

    def flag_counts(self) -> pd.DataFrame:
        """How many rows carry each flag, with the commonest first."""
        return overview.flag_table(self)[["flag", "rows"]]

    def write_table(self, path: PathLike, us: bool = False) -> None:
        """Write the table to `path`, in US units if `us`.

        It is CSV or, if the name ends in .xlsx, a workbook with every table and the assumptions.
        """
        if Path(path).suffix.lower() == ".xlsx":
            statements = pd.DataFrame({"assumption": [*self.cautions, *self.assumptions()]})
            write_workbook(self.tables(us) | {"assumptions": statements}, path)
        else:
            write_table(self._to_write(us), path)

    def _to_write(self, us: bool) -> pd.DataFrame:
        """The table with the user's own numbers as typed, unless a caller has edited `table`."""
        fresh = results_table(self, us)
        edited = not us and "table" in vars(self) and not self.table.equals(fresh.infer_objects())
        return self.table if edited else fresh

    def write_report(self, path: PathLike, us: bool = False) -> None:
        """Write the report to `path`, as HTML that needs no network, in US units if `us`."""
        page.write_report(self, path, us)
