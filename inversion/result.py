"""What a back-calculation found, with its caveats."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets.model.model import Model
from ..datasets.model.survey import Measurements
from ..datasets.output.tables import write_table, write_workbook
from ..datasets.storage.files import PathLike
from .design import Assessment
from .fitting.solution import Solution


@dataclass(frozen=True)
class Result:
    """`table` has a row for every drop, in the file's order. `cautions` must reach its reader.

    `measured` holds the readings that were fitted, in SI as (row, reading), beside those in
    `solution`. `sections` and `assessment` exist for layered pavements.
    """

    table: pd.DataFrame
    model: Model
    measurements: Measurements
    method: str
    measured: np.ndarray
    solution: Solution
    notes: list[str]
    cautions: list[str]
    sections: pd.DataFrame | None = None
    assessment: Assessment | None = None

    @property
    def solved(self) -> np.ndarray:
        """Whether each row has an answer."""
        return np.isfinite(self.solution.cost)

    def summary(self, us: bool = False) -> pd.DataFrame:
        """For each unknown: the median estimate, and the median ends of the 90% intervals.

        An unknown that the readings mostly cannot determine is marked as such.
        """
        from .report.overview import summary_table

        return summary_table(self, us)

    def flag_counts(self) -> pd.DataFrame:
        """How many rows carry each flag."""
        rows = self.table["flags"].value_counts()
        counts: dict[str, int] = {}
        for flags, count in rows.items():
            for flag in filter(None, str(flags).split("; ")):
                # A reason with its own numbers would make a kind of every row.
                flag = flag.split(":")[0] if flag.startswith("not solved") else flag
                flag = "unreadable cell" if flag.startswith("line ") else flag
                counts[flag] = counts.get(flag, 0) + count
        table = pd.DataFrame({"flag": list(counts), "rows": list(counts.values())})
        return table.sort_values("rows", ascending=False, kind="stable")

    def write_table(self, path: PathLike, us: bool = False) -> None:
        """Write the table as CSV or, if `path` ends in .xlsx, a workbook with its assumptions."""
        from ..datasets.us_units import in_us_units

        convert = in_us_units if us else pd.DataFrame
        if Path(path).suffix.lower() != ".xlsx":
            write_table(convert(self.table), path)
            return
        sheets = {"results": convert(self.table)}
        if self.sections is not None:
            sheets["sections"] = convert(self.sections)
        statements = [*self.cautions, *self.assumptions()]
        write_workbook(sheets | {"assumptions": pd.DataFrame({"assumption": statements})}, path)

    def write_report(self, path: PathLike, us: bool = False) -> None:
        """Write the report, as one HTML file that needs no network."""
        from .report import write_report

        write_report(self, path, us)

    def assumptions(self) -> list[str]:
        """Everything that the answers rest on, in words."""
        model, said = self.model, []
        defaults = dict(default.split(": ", 1) for default in model.defaults)
        for fact, value in model.facts.items():
            rocky = fact == "bottom" and self.table.filter(["rock_depth_m"]).count().any()
            value += ", but rigid rock where that was adopted" if rocky else ""
            said.append(f"{fact}: {value}" + (" (default)" if defaults.pop(fact, None) else ""))
        for parameter, values in zip(model.parameters, self.solution.cases.T, strict=False):
            words, used = parameter.describe(), values[self.solved]
            if not parameter.unknown and (used != parameter.value).any():
                ends = dict.fromkeys(map(parameter.unit.show, (used.min(), used.max())))
                words = f"{' to '.join(ends)} from the measurements{parameter.describe_scatter()}"
            if default := defaults.pop(parameter.name, ""):
                words += f" ({default} by default)" if "uncertain" in default else " (default)"
            said.append(f"{parameter.name}: {words}")
        return [
            *said,
            *(f"{name}: {value} (default)" for name, value in defaults.items()),
            *self.notes,
        ]
