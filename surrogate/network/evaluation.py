"""How good a network is on a database, in numbers and in pictures."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.model.notices import Code, Notices, Severity
from ...datasets.model.parameters import Parameter
from ...datasets.output.pages import Block, Note, write_page
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain, readable_log
from ...datasets.storage.files import PathLike
from ...datasets.synthetic.database import Database
from ...datasets.synthetic.noise import add_noise
from ..metrics import METRICS
from .inverse import Estimate, Network

_MOST_NUMBERS = 20_000_000
_RANGES = 5

SAMPLING = Code("sampling", Severity.NOTE)
UNFAIR_TEST = Code("unfair test", Severity.CAUTION)


@dataclass(frozen=True)
class Evaluation:
    """A network's `estimate` beside the `truth`, which is (case, target) in SI.

    `metrics` has a row for each target, and `by_range` one for each fifth of a target's range.
    MAE and RMSE are in the target's unit; MAPE, percentiles and coverage are in percent.
    """

    network: Network
    truth: np.ndarray
    estimate: Estimate
    metrics: pd.DataFrame
    by_range: pd.DataFrame
    notices: Notices

    @property
    def notes(self) -> list[str]:
        """How the samples were used, in words."""
        return self.notices.sentences(Severity.NOTE)

    @property
    def cautions(self) -> list[str]:
        """Why the figures may mislead, in words."""
        return self.notices.sentences(Severity.CAUTION)

    def write_report(self, path: PathLike) -> None:
        """Write the metrics, parity plots and learning curve to `path`, as one page."""
        summary: list[Block] = [*map(Note, self.cautions), self.metrics, self.notes]
        sections: dict[str, list[Block]] = {
            "Errors": summary,
            "Estimate against truth": [self._parity()],
            "Errors by range": [self.by_range],
            "Training": [self._learning(), [f"{k}: {v}" for k, v in self.network.settings.items()]],
        }
        write_page(path, "Network evaluation", f"{len(self.truth):,} synthetic samples", sections)

    def _parity(self) -> Picture:
        targets = self.network.task.targets
        columns = min(3, len(targets))
        figure, axes = new_figure(-(-len(targets) // columns), columns, height=3.3)
        shown = slice(None, None, 1 + len(self.truth) // 5000)
        for number, (target, panel) in enumerate(zip(targets, axes, strict=False)):
            pair = (values[shown, number] for values in (self.truth, self.estimate.value))
            panel.plot(*map(target.unit.from_si, pair), ".", markersize=2, alpha=0.5)
            ends = target.unit.from_si(np.array(target.bounds))
            panel.plot(ends, ends, color=COLOURS[-1], linewidth=1)
            scale = target.plot_scale
            panel.set(xscale=scale, yscale=scale, xlabel="true", ylabel="estimated")
            panel.set_title(plain(target.label))
            for axis in (panel.xaxis, panel.yaxis) if scale == "log" else ():
                readable_log(axis, crowded=True)
        for panel in axes[len(targets) :]:
            panel.remove()
        return picture(figure, "Each dot is a sample. A perfect network would follow the line.")

    def _learning(self) -> Picture:
        figure, (panel,) = new_figure()
        panel.semilogy(self.network.losses, label=["training", "validation"])
        panel.set(xlabel="step", ylabel="mean squared error")
        panel.legend(frameon=False)
        return picture(figure, "The loss on scaled targets. The best step on validation was kept.")


def evaluate(
    network: Network, database: Database, *, noise: bool | None = None, seed: int = 0
) -> Evaluation:
    """The errors of a network on samples whose truth is known.

    Parameters
    ----------
    network
        From `train` or `load_network`.
    database
        Of the same model, and best made with another seed than the network was trained on.
    noise
        Add sensor noise to the readings. By default, as in training.
    seed
        Fixes that noise.
    """
    noise = network.settings["noise"] if noise is None else noise
    order, targets = network.match(database.schema), network.task.targets
    stride = 1 + len(database) * (len(order) + len(network.schema.names)) // _MOST_NUMBERS
    cases, readings = database.samples([slice(None, None, stride)])
    random = np.random.default_rng([abs(seed), 1]) if noise else None
    if random:
        readings = add_noise(database.schema, readings, random)
    known = replace(network.task, schema=database.schema).as_known(cases, random)
    known = network.schema.adopt(known)
    estimate = network.estimate(readings[:, order], known)
    truth = np.column_stack([cases[target.name] for target in targets])

    notices = Notices()
    notices.add(
        SAMPLING, f"Sensor noise was {'added to' if noise else 'left out of'} the readings."
    )
    if stride > 1:
        notices.add(SAMPLING, f"One sample in {stride} was used, of {len(database):,}.")
    if database.draw == network.settings["database"]:
        words = "The network was trained on these samples. Use another seed for a fair test."
        notices.add(UNFAIR_TEST, words)
    for name, differs in network.mismatches(known).items():
        if differs.any():
            words = f"{name} differs from the network's: {network.schema[name].describe()}."
            notices.add(UNFAIR_TEST, words, subject=name)

    metrics, by_range = [], []
    for number, target in enumerate(targets):
        columns = np.column_stack([each[:, number] for each in (truth, *estimate[:3])])
        metrics.append({"target": target.column} | _errors(target, columns))
        band = (_RANGES * target.to_share(columns[:, 0])).astype(int).clip(0, _RANGES - 1)
        for each in np.unique(band):
            low, high = target.unit.from_si(target.from_share(np.array([each, each + 1]) / _RANGES))
            errors = _errors(target, columns[band == each])
            kept = {key: errors[key] for key in ("mae", "mape", "p95_pct", "coverage_pct")}
            by_range.append({"target": target.column, "from": low, "to": high} | kept)
    tables = pd.DataFrame(metrics), pd.DataFrame(by_range)
    return Evaluation(network, truth, estimate, *tables, notices)


def _errors(target: Parameter, columns: np.ndarray) -> dict[str, float]:
    truth, value, low, high = target.unit.from_si(columns).T
    # A position can be zero, so its error is a share of its range.
    least, most = target.unit.from_si(np.array(target.bounds))
    percent = 100 * abs(value - truth) / (abs(truth) if least * most > 0 else most - least)
    slack = 1e-9 * (most - least)
    return {name: float(metric(truth, value)) for name, metric in METRICS.items()} | {
        "mape": percent.mean(),
        "p95_pct": np.quantile(percent, 0.95),
        "max_pct": percent.max(),
        "coverage_pct": 100 * np.mean((low - slack <= truth) & (truth <= high + slack)),
    }
