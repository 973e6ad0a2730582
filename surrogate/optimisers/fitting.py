"""What every optimiser shares: samples in fixed chunks, the loss, and early stopping."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...datasets.errors import InputError

Progress = Callable[[float], None] | None


class Chunk(NamedTuple):
    """A fixed number of samples, so that one compiled kernel serves any data set."""

    inputs: Any
    targets: Any
    present: Any  # (sample, 1): one for a sample, zero for padding


@dataclass(frozen=True)
class Samples:
    """Data to train or validate on, scaled to about unit size and all finite.

    Attributes
    ----------
    inputs
        As (sample, ...).
    targets
        As (sample, output).
    """

    inputs: np.ndarray
    targets: np.ndarray

    def __post_init__(self) -> None:
        if self.targets.ndim != 2 or len(self.inputs) != len(self.targets):
            raise InputError(
                f"Inputs of shape {self.inputs.shape} do not go with targets of shape "
                f"{self.targets.shape}. Give both one row for each sample."
            )
        if not len(self):
            raise InputError("There are no samples to train or validate on. Give more data.")
        if not np.isfinite(self.inputs.sum() + self.targets.sum()):
            raise InputError("Some samples are missing or infinite. Remove them before training.")

    def __len__(self) -> int:
        return len(self.inputs)

    def chunks(
        self, size: int, rows: np.ndarray | None = None, dtype: Any = np.float32
    ) -> Iterator[Chunk]:
        """The samples, `size` at a time, as arrays of `dtype`. The last chunk is padded.

        `rows` are the numbers of the samples to take, in order; by default, all.
        """
        count = len(self if rows is None else rows)
        for start in range(0, count, size):
            places = np.arange(start, start + size)
            taken = places % count if rows is None else rows[places % count]
            parts = self.inputs.take(taken, 0), self.targets.take(taken, 0), places[:, None] < count
            yield Chunk(*(part.astype(dtype, copy=False) for part in parts))


@dataclass(frozen=True)
class Fit:
    """The result of training.

    Attributes
    ----------
    model
        The network at its least validation loss, with NumPy float64 weights.
    training_loss, validation_loss
        The mean squared errors of the scaled targets after each step or epoch, as (step,).
    """

    model: Any
    training_loss: np.ndarray
    validation_loss: np.ndarray


class Optimiser(Protocol):
    """Anything that can train a network."""

    def fit(
        self,
        model: Any,
        training: Samples,
        validation: Samples,
        key: Array,
        progress: Progress = None,
    ) -> Fit:
        """Train a network, and return it as it was at its least validation loss.

        Parameters
        ----------
        model
            The network, with its starting weights.
        training
            The samples whose mean squared error is lowered.
        validation
            The samples that decide when to stop, and which step's model is kept.
        key
            A JAX random key. The same key gives the same fit.
        progress
            Called with the share done, from 0 to 1.
        """
        ...


def chunk_size() -> int:
    """Samples to a call: few enough for a CPU's cache, or enough to occupy an accelerator."""
    return 512 if jax.default_backend() == "cpu" else 8192


def residuals(model: Any, chunk: Chunk) -> Array:
    """Outputs less targets, (sample, output); zero for padding."""
    return (jax.vmap(model)(chunk.inputs) - chunk.targets) * chunk.present


@jax.jit
def squared_error(model: Any, chunk: Chunk) -> Array:
    """The sum of the squared residuals."""
    return jnp.square(residuals(model, chunk)).sum()


def mean_loss(
    model: Any, samples: Samples, rows: np.ndarray | None = None, dtype: Any = np.float32
) -> float:
    """The mean squared error over `samples`, or over those in `rows`."""
    total = sum(float(squared_error(model, c)) for c in samples.chunks(chunk_size(), rows, dtype))
    return total / (len(samples if rows is None else rows) * samples.targets.shape[1])


def stalled(losses: list[float], patience: int, tolerance: float) -> bool:
    """Whether the last `patience` losses failed to beat the earlier ones by a share `tolerance`."""
    if len(losses) <= patience:
        return False
    return not min(losses[-patience:]) < (1 - tolerance) * min(losses[:-patience])


def keep_best(
    steps: Iterator[tuple[Any, float, float]], limit: int, progress: Progress = None
) -> Fit:
    """Follow up to `limit` steps (model, training loss, validation loss), and keep the best."""
    best, least, curves = None, np.inf, []
    for model, training_loss, validation_loss in islice(steps, limit):
        curves.append([training_loss, validation_loss])
        if validation_loss < least:
            best, least = model, validation_loss
        if not np.isfinite(curves[-1]).all():
            break
        if progress:
            progress(len(curves) / limit)
    if best is None:
        raise InputError("Training diverged at once. Scale the data, or lower the learning rate.")
    if progress:
        progress(1.0)
    return Fit(jax.tree.map(lambda leaf: np.asarray(leaf, float), best), *np.transpose(curves))


def require_positive(settings: object, *names: str) -> None:
    """Refuse an optimiser whose settings called `names` are not above zero."""
    for name in names:
        if not (value := getattr(settings, name)) > 0:
            raise InputError(f"{type(settings).__name__}: {name} is {value}. Make it above zero.")
