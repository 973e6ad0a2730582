"""What every study gives: a tidy table, a summary and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from ..model.model import Model
from ..model.notices import Notices, Severity
from ..model.units import Unit
from ..output.pages import Block, Note, write_page
from ..storage.files import PathLike


@dataclass(frozen=True, eq=False)
class Study:
    """`table` is results.csv. `notices` say what was assumed for the user, and must reach them."""

    title: ClassVar[str]

    model: Model = field(repr=False)
    table: pd.DataFrame
    notices: Notices

    @property
    def notes(self) -> list[str]:
        """The notices in words, after the model's own, as of a network that stands in for it."""
        return Notices(self.model.notices + self.notices).sentences(Severity.NOTE, Severity.CAUTION)

    def headline(self) -> str:
        """What was done, in one sentence."""
        raise NotImplementedError

    def summary(self) -> pd.DataFrame:
        """A table small enough for a terminal."""
        raise NotImplementedError

    def findings(self) -> dict[str, list[Block]]:
        """The report's own sections."""
        raise NotImplementedError

    def write_report(self, path: PathLike) -> None:
        """Write the report, as one HTML file that needs no network."""
        model = self.model
        inputs = {
            "parameter": [parameter.name for parameter in model.parameters],
            "value": [parameter.describe() for parameter in model.parameters],
        }
        sections = {
            "Summary": [self.headline(), *map(Note, self.notes), self.summary()],
            **self.findings(),
            "Assumptions": [
                pd.DataFrame(inputs),
                [f"{fact}: {value}" for fact, value in model.facts.items()]
                + [f"default {default}" for default in model.defaults],
            ],
        }
        write_page(path, self.title, model.source, sections)


def unit_columns(
    units: Sequence[Unit], differences: bool = False, **quantities: np.ndarray
) -> dict[str, np.ndarray]:
    """Columns for SI `quantities` whose rows each have their own one of `units`.

    Each unit gets its own columns, such as `mean_um` and `mean_ue`, blank in the other rows.
    In `differences`, such as a scatter, a unit's zero point plays no part.
    """
    suffixes = np.array([unit.suffix for unit in units])
    sizes = np.array([unit.size for unit in units])
    zeros = 0.0 if differences else np.array([unit.zero for unit in units])
    return {
        name + suffix: np.where(suffixes == suffix, np.ravel(values) / sizes + zeros, np.nan)
        for suffix in dict.fromkeys(suffixes.tolist())
        for name, values in quantities.items()
    }


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top` over `bottom`, or NaN where that is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)
