"""Refusing a pavement that the finite elements cannot represent."""

from collections.abc import Iterator, Sequence

import jax
import numpy as np

from ..layers import Layer, check_layers

THINNEST = 1e-6  # m


def checked_layers(layers: Sequence[Layer]) -> list[Layer]:
    """`layers` in float64, so that no type of number compiles again. Raises if impossible."""
    check_layers(layers)
    layers = [each._replace(modulus=None) if each.stress_law else each for each in layers]
    layers = jax.tree.map(np.float64, layers)
    for number, layer in enumerate(layers, start=1):
        for need in _unmet_needs(layer):
            raise ValueError(f"Layer {number} needs {need}.")
    return list(layers)


def _unmet_needs(layer: Layer) -> Iterator[str]:
    law = layer.stress_law
    if law is None and (layer.modulus is None or not 0 < layer.modulus < np.inf):
        yield f"a modulus above zero or a stress law, not {layer.modulus}"
    if law is not None and not (law.k1 > 0 and np.isfinite(law).all()):
        yield f"a finite k1 above zero, and a finite k2 and k3, not {tuple(map(float, law))}"
    if law is not None and layer.rheology is not None:
        yield "a stress law or a rheology, not both"
    if not -1 < layer.poisson < 0.5:
        yield f"a Poisson's ratio above -1 and below 0.5, not {layer.poisson:g}"
    if layer.thickness is not None and not THINNEST <= layer.thickness < np.inf:
        yield f"a finite thickness of at least {THINNEST:g} m, not {layer.thickness:g}"
    if not 0 < layer.density < np.inf:
        yield f"a density above zero, not {layer.density:g}"
    if not 0 <= layer.damping < np.inf:
        yield f"a damping of zero or more, not {layer.damping:g}"
    if layer.bond is not None and not 0 <= layer.bond < np.inf:
        yield f"a finite bond of zero or more, or None if it is bonded, not {layer.bond:g}"
