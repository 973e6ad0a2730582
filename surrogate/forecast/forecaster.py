"""A fitted forecaster, and its file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.storage.files import PathLike
from ...datasets.storage.hdf5 import add_arrays, create_store, open_store, read_arrays
from .blend import Blend, Member, blended_change
from .columns import Columns
from .features import LATEST, LEAD, Vocabulary, build_inputs
from .history import ConditionHistory
from .intervals import Spread
from .models import MODELS
from .models.learner import with_detail, with_role, work_done
from .scales import Scale

KIND = "condition forecaster"
CASES_AT_ONCE = 200_000


@dataclass(frozen=True)
class TargetModel:
    """Everything needed to forecast one index.

    `leads` are the shortest and the longest in training, and `seen` is the range of each numeric
    column there.
    """

    scale: Scale
    vocabulary: Vocabulary
    blend: Blend
    spread: Spread
    leads: tuple[int, int]
    seen: dict[str, list[float]]

    def inputs(
        self, history: ConditionHistory, origin: np.ndarray, year: np.ndarray
    ) -> pd.DataFrame:
        """The inputs for forecasts from the rows `origin` to the years `year`."""
        return build_inputs(history, self.scale.name, self.vocabulary, origin, year)

    def predict(
        self, history: ConditionHistory, origin: np.ndarray, year: np.ndarray
    ) -> np.ndarray:
        """The forecasts, then their lower and their upper limits: (3, case)."""
        blocks = np.array_split(np.arange(len(year)), 1 + len(year) // CASES_AT_ONCE)
        return np.hstack([self._predict(history, origin[rows], year[rows]) for rows in blocks])

    def _predict(
        self, history: ConditionHistory, origin: np.ndarray, year: np.ndarray
    ) -> np.ndarray:
        inputs = self.inputs(history, origin, year)
        lead = inputs[LEAD].to_numpy(int)
        near = inputs.copy()
        near[LEAD] = near[LEAD].clip(*self.leads)
        value = inputs[LATEST].to_numpy() + blended_change(self.blend, near)
        if (far := lead != near[LEAD].to_numpy()).any():
            value[far] += self._further_wear(near[far].copy(), lead[far])
        value = self.scale.clip(value)
        return np.vstack([value, self.spread.limits(self.scale, inputs, value)])

    def _further_wear(self, inputs: pd.DataFrame, lead: np.ndarray) -> np.ndarray:
        """Outside the leads of training, wear keeps the mean pace of the nearest one."""
        work = with_role(inputs, "work")
        ago = inputs.loc[:, work & with_detail(inputs, "years before")]
        since_work = np.where(work_done(inputs), ago + 1, np.inf).min(axis=1, initial=np.inf)
        years = np.minimum(lead, since_work)
        inputs.loc[:, work] = 0.0
        pace = blended_change(self.blend, inputs) / inputs[LEAD].to_numpy()
        pace = np.minimum(pace, 0) if self.scale.falls else np.maximum(pace, 0)
        return pace * (years - years.clip(*self.leads))


@dataclass(frozen=True)
class Forecaster:
    """A fitted forecaster, from `fit_forecaster` or `load_forecaster`.

    Attributes
    ----------
    columns
        The columns that a table must have.
    targets
        The model of each condition index, by the index's name.
    """

    columns: Columns
    targets: Mapping[str, TargetModel]

    def save(self, path: PathLike) -> None:
        """Write an HDF5 file of arrays and JSON text at `path`."""
        with create_store(path, KIND, columns=json.dumps(asdict(self.columns))) as store:
            for index, model in enumerate(self.targets.values()):
                _write(store.create_group(f"target {index}"), model)


def load_forecaster(path: PathLike) -> Forecaster:
    """The forecaster that `Forecaster.save` wrote to the HDF5 file at `path`."""
    with open_store(path, KIND) as store:
        columns = Columns(**json.loads(store.attrs["columns"]))
        models = {name: _read(store[f"target {i}"]) for i, name in enumerate(columns.targets)}
    return Forecaster(columns, models)


def _write(group: Any, model: TargetModel) -> None:
    spread = vars(model.spread).copy()
    for index, trees in enumerate(spread.pop("trees")):
        add_arrays(group.create_group(f"spread/{index}"), trees)
    for name, member in model.blend.items():
        add_arrays(group.create_group(name), member.weights)
    group.attrs["settings"] = json.dumps(
        {
            "scale": asdict(model.scale),
            "vocabulary": asdict(model.vocabulary),
            "blend": {name: [asdict(m.learner), m.share] for name, m in model.blend.items()},
            "spread": spread,
            "leads": model.leads,
            "seen": model.seen,
        }
    )


def _read(group: Any) -> TargetModel:
    saved = json.loads(group.attrs["settings"])
    blend = {
        name: Member(replace(MODELS[name], **settings), read_arrays(group[name]), share)
        for name, (settings, share) in saved["blend"].items()
    }
    trees = [read_arrays(part) for part in group["spread"].values()]
    return TargetModel(
        Scale(**saved["scale"]),
        Vocabulary(**saved["vocabulary"]),
        blend,
        Spread(trees=trees, **saved["spread"]),
        tuple(saved["leads"]),
        saved["seen"],
    )
