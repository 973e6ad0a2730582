"""Fitting models and testing them on cases that had no say in the fit.

Settings and shares are chosen on the validation part, by models fitted to the training part. Those
models are fitted again to both, given intervals that hold in the validation part, and scored once
on the test part. A forecaster is then fitted to everything, with intervals that hold in the test.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from ...datasets.errors import InputError, suggest
from .blend import DEFAULT_SHARES, Blend, Member, blended_change, choose_shares
from .cases import (
    TEST,
    TRAINING,
    VALIDATION,
    Trial,
    case_weights,
    folds,
    lead_range,
    make_cases,
    rows_spanned,
    thinned,
)
from .features import LATEST, LEAD, Vocabulary, build_inputs
from .forecaster import Forecaster, TargetModel
from .history import ConditionHistory
from .intervals import Outcomes, calibrate
from .models import BASELINES, MODELS, Examples, Learner
from .scales import Scale
from .scores import Backtest, importance

Limits = Mapping[str, tuple[float, float]]
Progress = Callable[[str, float], None] | None
Step = TypeVar("Step")


def compare_models(
    history: ConditionHistory,
    models: Sequence[str] = ("default",),
    trial: Trial | None = None,
    limits: Limits | None = None,
    settings: Mapping[str, Learner] | None = None,
    progress: Progress = None,
) -> Backtest:
    """Test several models beside the baselines, on the same cases.

    Parameters
    ----------
    history
        The surveys, from `read_history`.
    models
        Names from `MODELS`, or "default" for the blend.
    trial
        How to split the cases, and how far ahead to learn. By default, `Trial()`.
    limits
        The lowest and highest possible value of any target, by its name and in its unit. By default
        they are inferred.
    settings
        Learners to use in place of entries of `MODELS`, by name.
    progress
        Called with the name of each stage, and the share of it done.

    Returns
    -------
    Backtest
        Their forecasts and errors one step ahead.
    """
    trial, tests = trial or Trial(), []
    with threadpool_limits(1, "blas"):  # its threads wait for each other on a busy machine
        for target in history.columns.targets:
            task = _Task(history, target, trial, (limits or {}).get(target), progress)
            tests.append(_test(task, models, MODELS | dict(settings or {})).predictions)
    return Backtest(history, trial, _scored(models), pd.concat(tests, ignore_index=True))


def fit_forecaster(
    history: ConditionHistory,
    model: str = "default",
    trial: Trial | None = None,
    limits: Limits | None = None,
    settings: Mapping[str, Learner] | None = None,
    progress: Progress = None,
) -> tuple[Forecaster, Backtest]:
    """Test one model, then fit it to the whole history and give it 90% intervals.

    Parameters
    ----------
    history
        The surveys, from `read_history`.
    model
        A name from `MODELS`, or "default" for the blend.
    trial
        How to split the cases, and how far ahead to learn. By default, `Trial()`.
    limits
        The lowest and highest possible value of any target, by its name and in its unit. By default
        they are inferred.
    settings
        Learners to use in place of entries of `MODELS`, by name.
    progress
        Called with the name of each stage, and the share of it done.

    Returns
    -------
    Forecaster
        The fitted model, for `forecast`.
    Backtest
        How its method did in the test, beside the baselines.
    """
    trial, targets, tests, intervals, importances = trial or Trial(), {}, [], [], []
    with threadpool_limits(1, "blas"):
        for target in history.columns.targets:
            task = _Task(history, target, trial, (limits or {}).get(target), progress)
            test = _test(task, [model], MODELS | dict(settings or {}))
            blend, known = test.blends[model], test.cases.query(f"part < {TEST}")
            tested = _calibrated(task, known, test.scale, test.vocabulary, blend)
            tests.append(test.predictions)
            intervals.append(_intervals(task, test.cases, tested))
            steps = test.cases.query(f"part == {TEST} and one_step")
            examples = task.examples(steps, tested.vocabulary)
            importances.append(importance(tested.blend, examples, target, trial.seed))
            targets[target] = _refitted(task, test.cases, blend)
    backtest = Backtest(
        history,
        trial,
        models=_scored([model]),
        predictions=pd.concat(tests, ignore_index=True),
        intervals=pd.concat(intervals, ignore_index=True),
        importance=pd.concat(importances, ignore_index=True),
    )
    return Forecaster(history.columns, targets), backtest


@dataclass(frozen=True)
class _Task:
    history: ConditionHistory
    target: str
    trial: Trial
    limits: tuple[float, float] | None
    progress: Progress

    def examples(self, cases: pd.DataFrame, vocabulary: Vocabulary) -> Examples:
        """The inputs and changes of all these cases, unweighted."""
        origin, year = cases["origin"].to_numpy(), cases["year"].to_numpy()
        inputs = build_inputs(self.history, self.target, vocabulary, origin, year)
        return Examples(inputs, cases["change"].to_numpy())

    def sample(self, cases: pd.DataFrame, scale: Scale, vocabulary: Vocabulary) -> Examples:
        """Examples to learn from."""
        cases = thinned(cases, self.trial.seed)
        examples = self.examples(cases, vocabulary)
        return replace(examples, sample_weight=case_weights(cases), perfect=scale.perfect)

    def learn(self, cases: pd.DataFrame) -> tuple[Scale, Vocabulary]:
        """The scale and the vocabulary, from the rows of these cases alone."""
        rows = rows_spanned(cases)
        works = self.history.rows["work"].notna().to_numpy().cumsum()
        wear = cases["change"][works[cases["end"]] == works[cases["origin"]]].to_numpy()
        values = self.history.values[self.target].to_numpy()[rows]
        scale = Scale.learn(self.target, values, wear, self.limits)
        return scale, Vocabulary.learn(self.history, rows)

    def describe(self, cases: pd.DataFrame) -> pd.DataFrame:
        """The cases in the user's terms."""
        return pd.DataFrame(
            {
                "target": self.target,
                "section": self.history.sections[self.history.rows["section"][cases["end"]]],
                "year": cases["year"].to_numpy(),
                "years_ahead": cases["lead"].to_numpy(),
                "measured": self.history.values[self.target].to_numpy()[cases["end"]],
            }
        )

    def stage(self, doing: str, steps: Sequence[Step]) -> Iterator[Step]:
        """The `steps`, with progress reported after each."""
        report = self.progress or (lambda *_: None)
        for done, step in enumerate(steps):
            report(f"{doing} {self.target}", done / len(steps))
            yield step
        report(f"{doing} {self.target}", 1.0)


@dataclass(frozen=True)
class _Test:
    cases: pd.DataFrame
    scale: Scale
    vocabulary: Vocabulary
    blends: Mapping[str, Blend]  # fitted to training and validation
    predictions: pd.DataFrame


def _scored(models: Sequence[str]) -> list[str]:
    """The `models` asked for, then the baselines and any members of the default blend."""
    members = DEFAULT_SHARES if "default" in models else ()
    return list(dict.fromkeys([*models, *BASELINES, *members]))


def _test(task: _Task, models: Sequence[str], learners: Mapping[str, Learner]) -> _Test:
    for name in models:
        if name not in (known := ["default", *MODELS]):
            raise InputError(f'There is no model "{name}". {suggest(name, known)}')
    members = DEFAULT_SHARES if "default" in models else ()
    shown = _scored(models)
    singles, seed = [name for name in shown if name != "default"], task.trial.seed

    cases = make_cases(task.history, task.target, task.trial)
    scale, vocabulary = task.learn(cases.query(f"part < {TEST}"))
    training = task.sample(cases.query(f"part == {TRAINING}"), scale, vocabulary)
    validation = task.sample(cases.query(f"part == {VALIDATION} and fresh"), scale, vocabulary)
    tuned, errors = {}, {}
    for name in task.stage("Validating", singles):
        tuned[name] = Member(learners[name].tuned(training, validation, seed), [])
        if name in members:
            early = {name: _fitted(tuned[name], training, seed)}
            errors[name] = blended_change(early, validation.inputs) - validation.change
    shares = {name: {name: 1.0} for name in singles}
    if members:
        yearly = pd.DataFrame(errors).div(validation.inputs[LEAD].to_numpy(), axis=0)
        shares["default"] = choose_shares(yearly)

    known = task.sample(cases.query(f"part < {TEST}"), scale, vocabulary)
    late = {n: _fitted(tuned[n], known, seed) for n in task.stage("Testing", singles)}
    steps = cases.query(f"part == {TEST} and one_step")
    inputs = task.examples(steps, vocabulary).inputs
    changes = {name: blended_change({name: late[name]}, inputs) for name in singles}
    predictions = task.describe(steps)
    for name in shown:
        change = sum(share * changes[member] for member, share in shares[name].items())
        value = inputs[LATEST].to_numpy() + change
        predictions[name] = value if name == "last_value" else scale.clip(value)

    blends = {n: {m: replace(late[m], share=s) for m, s in shares[n].items()} for n in models}
    return _Test(cases, scale, vocabulary, blends, predictions)


def _fitted(member: Member, examples: Examples, seed: int) -> Member:
    return replace(member, weights=member.learner.fit(examples, seed))


def _calibrated(
    task: _Task, cases: pd.DataFrame, scale: Scale, vocabulary: Vocabulary, blend: Blend
) -> TargetModel:
    """A `blend` that was fitted to `cases`, with intervals that hold in their last part.

    A model's errors on its own cases are too small, so each is forecast by a fold without it.
    """
    numbers = task.history.values.iloc[rows_spanned(cases)].select_dtypes(float)
    seen = {str(name): [column.min(), column.max()] for name, column in numbers.items()}
    leads, seed = lead_range(cases), task.trial.seed
    cases = thinned(cases, seed)
    inputs = task.examples(cases, vocabulary).inputs
    forecast = inputs[LATEST].to_numpy(copy=True)
    last = (cases["part"] == cases["part"].max()).to_numpy()
    for learnt, held in task.stage("Calibrating", folds(cases, last)):
        others = task.sample(cases[learnt], scale, vocabulary)
        fitted = {name: _fitted(member, others, seed) for name, member in blend.items()}
        forecast[held] += blended_change(fitted, inputs[held])

    measured = task.history.values[task.target].to_numpy()[cases["end"]]
    outcomes = Outcomes(inputs, scale.clip(forecast), measured)
    earlier, later = (
        Outcomes(*(column[rows] for column in outcomes))
        for rows in (~last, last & cases["fresh"].to_numpy())
    )
    spread = calibrate(scale, earlier, later, seed)
    return TargetModel(scale, vocabulary, blend, spread, leads, seen)


def _intervals(task: _Task, cases: pd.DataFrame, model: TargetModel) -> pd.DataFrame:
    cases = thinned(cases.query(f"part == {TEST} and fresh"), task.trial.seed)
    origin, year = cases["origin"].to_numpy(), cases["year"].to_numpy()
    forecast, low, high = model.predict(task.history, origin, year)
    one_step = cases["one_step"].to_numpy()
    return task.describe(cases).assign(one_step=one_step, forecast=forecast, low=low, high=high)


def _refitted(task: _Task, cases: pd.DataFrame, tested: Blend) -> TargetModel:
    scale, vocabulary = task.learn(cases)
    examples = task.sample(cases, scale, vocabulary)
    names = task.stage("Fitting", list(tested))
    blend = {name: _fitted(tested[name], examples, task.trial.seed) for name in names}
    return _calibrated(task, cases, scale, vocabulary, blend)
