"""The fitted pavements under the design wheels, which stand still."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ... import fem
from ...datasets.model.cases import Cases
from ...datasets.model.model import Model
from ...datasets.solvers.batching import batched, on_device
from ...datasets.solvers.layered.critical import Points, Wheels, critical_strains, layout
from ...datasets.synthetic.generation import Progress
from ...fem.axisymmetric import plan_wheels, solve_batch
from ...fem.layered.elements import RIGID
from ...fem.viscoelastic import DESIGN_FREQUENCY, ConstantPhase
from ...surrogate.roads.library import RoadNetwork, strains_for
from ...surrogate.roads.solver import design_strains, design_wheels
from ..pooling.physics import road_cases
from ..posterior import Posterior
from ..road.stiffness import modulus_at
from ..thresholds import Thresholds
from .fitted_road import FittedRoad

# Rock this far down (m) is as good as none, so that one kernel serves rows with and without it.
_FAR = 1e5


class Critical(NamedTuple):
    """The largest horizontal `tension` under the asphalt, the largest vertical `compression` on
    the subgrade, and the lowest `asphalt_modulus` (Pa), which is NaN where there is no asphalt.
    """

    tension: np.ndarray
    compression: np.ndarray
    asphalt_modulus: np.ndarray


@dataclass(frozen=True)
class Responses:
    """The critical responses of a `road`, for any cases of its `posterior`.

    A structure may need a network to be trained, by these `thresholds` and with this `progress`.
    """

    road: FittedRoad
    posterior: Posterior
    thresholds: Thresholds
    progress: Progress | None = None

    def derive(
        self, factors: np.ndarray, outputs: Callable[[Critical], Sequence[np.ndarray]]
    ) -> np.ndarray:
        """Some `outputs` of the responses, as (output; estimate, low or high; row).

        `factors` on the moduli are (layer, row). A row that lacks one gets NaN.
        """

        def function(model: Model, cases: Cases, rows: np.ndarray) -> np.ndarray:
            return np.stack(outputs(self.at(model, cases, rows, factors[:, rows])), axis=-1)

        return np.moveaxis(self.posterior.derive(function), 0, -1)

    def at(self, model: Model, cases: Cases, rows: np.ndarray, factors: np.ndarray) -> Critical:
        """Those of (sample, row) `cases` of `model`, with (layer, row) `factors` on the moduli."""
        assert model.pavement is not None
        scales = (np.broadcast_to(each, cases.shape).ravel() for each in factors)
        stated = model.pavement.layers(cases.flat().by_name())
        layers = [_standing(layer, scale) for layer, scale in zip(stated, scales, strict=True)]
        modulus = np.full(cases.shape, np.nan)
        for place in self.road.having("asphalt"):
            if layers[place].modulus is not None:
                own = layers[place].modulus.reshape(cases.shape)
                modulus = np.where(self.road.present[place, rows], own, modulus)
        tension, compression = self._strains(layers).T.reshape(2, *cases.shape)
        return Critical(tension, compression, modulus)

    def _strains(self, layers: list[fem.Layer]) -> np.ndarray:
        design = self.road.design
        wheels, points = layout(design.wheel_radius, design.wheel_spacing, *self._levels)
        if not self.road.stress_dependent:
            return design.wheel_force * _by_layered_theory(layers, _strain_kernel(), wheels, points)
        if not self.posterior.pooled:
            return _by_finite_elements(layers, design.wheel_force, wheels, points)
        strains = design_strains(self._network, layers, design)
        # The network's own error joins the samples' scatter.
        chance = np.random.default_rng(0).standard_normal(strains.shape)
        return strains * (1 + self._network.network.error * chance)

    @property
    def _levels(self) -> tuple[int, int]:
        return max(self.road.having("asphalt"), default=0), self.road.subgrade

    @cached_property
    def _network(self) -> RoadNetwork:
        wheels, cases = (
            design_wheels(self.road.design),
            road_cases(self.posterior.problem, self.thresholds.ground),
        )
        typical, possible = ((layers, wheels) for layers, _ in cases)
        return strains_for(typical, possible, self._levels, self.thresholds.networks, self.progress)


def centre_deflection(road: FittedRoad, factors: np.ndarray) -> np.ndarray:
    """Each row's static deflection (m/N) under the test plate, with (layer, row) `factors` on its
    moduli. Stress-dependent layers keep their effective ones.
    """
    plate = fem.Wheel(round(float(np.nanmedian(road.radius)), 3))
    layers = [_standing(layer, scale) for layer, scale in zip(road.layers, factors, strict=True)]
    return _by_layered_theory(layers, _deflection_kernel(), (plate,), (fem.Point(),))[:, 0]


def _standing(layer: fem.Layer, factor: np.ndarray) -> fem.Layer:
    """The layer as a standing wheel meets it, with its stiffness times `factor`."""
    if law := layer.stress_law:
        return layer._replace(stress_law=law._replace(k1=factor * law.k1))
    is_plain = layer.rheology is None or isinstance(layer.rheology, ConstantPhase)
    modulus = layer.modulus if is_plain else modulus_at(layer, DESIGN_FREQUENCY)
    return layer._replace(modulus=factor * modulus, rheology=None)


def _by_layered_theory(
    layers: list[fem.Layer], kernel: Callable[..., np.ndarray], wheels: Wheels, points: Points
) -> np.ndarray:
    """The `kernel`'s two answers for each case, per newton on a wheel."""
    numbers = [
        [each.modulus, each.poisson, _or_else(each.thickness, _FAR), _or_else(each.bond, RIGID)]
        for each in layers
    ]
    cases = np.column_stack(np.broadcast_arrays(*(each for own in numbers for each in own)))
    answers = np.full((len(cases), 2), np.nan)
    if (rows := np.isfinite(cases).all(axis=1)).any():
        answers[rows] = kernel(cases[rows], _plan(wheels, points))
    return answers


def _or_else(values: Any, default: float) -> Any:
    return default if values is None else np.nan_to_num(values, nan=default)


@lru_cache(maxsize=8)
def _plan(wheels: Wheels, points: Points) -> Any:
    return on_device(fem.plan_response(wheels, points))


def _response(values: Any, plan: Any) -> Any:
    layers = [fem.Layer(*own[:3], bond=own[3]) for own in values.reshape(-1, 4)]
    return fem.static_response(layers, 1.0, plan)


@cache
def _strain_kernel() -> Callable[[np.ndarray, Any], np.ndarray]:
    return batched(lambda *case: jnp.stack(critical_strains(_response(*case).strain)), chunk=64)


@cache
def _deflection_kernel() -> Callable[[np.ndarray, Any], np.ndarray]:
    return batched(lambda *case: _response(*case).displacement[0, 2:], chunk=64)


def _by_finite_elements(
    layers: list[fem.Layer], force: float, wheels: Wheels, points: Points
) -> np.ndarray:
    """The two strains of each case, which are NaN if it does not settle."""
    numbers, shape = jax.tree.flatten(layers)
    cases = np.column_stack(np.broadcast_arrays(*numbers))
    answers = np.full((len(cases), 2), np.nan)
    if (rows := np.isfinite(cases).all(axis=1)).any():
        # Drops that were fitted together have one pavement.
        distinct, copy = np.unique(cases[rows], axis=0, return_inverse=True)
        posed = ((jax.tree.unflatten(shape, row), force) for row in distinct)
        solved: Any = solve_batch(posed, plan_wheels(wheels, points))
        answers[rows] = np.array([critical_strains(each.response.strain) for each in solved])[copy]
    return answers
