"""Random stress-dependent pavements, over the usual ranges."""

import numpy as np

from ....fem import Layer, MasterCurve, Prony
from ....fem.axisymmetric import StressLaw

RADIUS, DURATION = 0.15, 0.028
OFFSETS = (0.0, 0.2, 0.3, 0.45, 0.6, 0.9, 1.2, 1.5)
Case = tuple[list[Layer], float]


def random_cases(count: int, seed: int, elastic: bool = False) -> list[Case]:
    """Pavements and their forces (N). If `elastic`, none has a rheology, damping or loose bond."""
    rng = np.random.default_rng(seed)
    cases = [(_pavement(rng), rng.uniform(20e3, 80e3)) for _ in range(count)]
    return [(_elastic(layers), force) for layers, force in cases] if elastic else cases


def _pavement(rng: np.random.Generator) -> list[Layer]:
    def spread(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    def soil(thickness: float | None, poisson: float, density: float, law: StressLaw) -> Layer:
        return Layer(None, poisson, thickness, density, damping, stress_law=law)

    def gravel(k1: float, thickness: float) -> Layer:
        law = StressLaw(k1, rng.uniform(0.3, 0.8), rng.uniform(-0.5, 0))
        return soil(thickness, rng.uniform(0.3, 0.4), 2100, law)

    damping, modulus = rng.uniform(0, 0.05), spread(1e9, 15e9)
    bond = spread(1e7, 1e11) if rng.random() < 0.15 else None
    asphalt = Layer(modulus, 0.35, spread(0.04, 0.35), 2350, damping, bond=bond)
    if (kind := rng.random()) < 0.5:
        arms = Prony(modulus * np.array([0.9, 0.6, 0.3]), np.array([1e-3, 1e-2, 1e-1]))
        curve = MasterCurve(30e9, spread(1e-4, 3e-2), 2.2, 0.2, 0.6, 200.0)
        long_term, rheology = (0.2 * modulus, arms) if kind < 0.25 else (0.5e9, curve)
        asphalt = asphalt._replace(modulus=long_term, rheology=rheology, damping=0.0)

    layers = [asphalt, gravel(spread(700, 2500), rng.uniform(0.1, 0.5))]
    if rng.random() < 0.35:
        layers.append(gravel(spread(500, 1500), rng.uniform(0.1, 0.6)))
    clay = rng.random()  # from sand, which stiffens, to clay, which softens
    k2 = 0.55 * (1 - clay) + rng.uniform(0, 0.1)
    law = StressLaw(spread(400, 2000), k2, -rng.uniform(0.1, 0.6) - 2.8 * clay)
    rock = spread(1.5, 15) if rng.random() < 0.5 else None
    return [*layers, soil(rock, rng.uniform(0.35, 0.45), 1900, law)]


def _elastic(layers: list[Layer]) -> list[Layer]:
    asphalt, *soils = layers
    modulus = asphalt.modulus if asphalt.rheology is None else 4 * asphalt.modulus
    plain = asphalt._replace(modulus=modulus, rheology=None, bond=None)
    return [layer._replace(damping=0.0) for layer in (plain, *soils)]
