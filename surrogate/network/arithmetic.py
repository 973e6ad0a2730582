"""What a network computes with, so that its logic is written once for NumPy, JAX and ONNX.

That logic takes whole (case, column) matrices, and never asks for their sizes.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer

from ...datasets.solvers.batching import batched
from ..mlp import MLP


class Arithmetic(NamedTuple):
    """`xp` has NumPy's functions, and `run` takes (case, input) rows through a perceptron."""

    xp: Any
    run: Callable[[Any, MLP], Any]


@cache
def _compiled() -> Any:
    return batched(lambda inputs, mlp: mlp(inputs), chunk=512)


NUMPY = Arithmetic(np, lambda inputs, mlp: _compiled()(inputs, mlp))
JAX = Arithmetic(jnp, lambda inputs, mlp: jax.vmap(mlp)(inputs))


def arithmetic_for(arrays: Iterable[Any]) -> Arithmetic:
    """JAX if one of its transforms is tracing any of `arrays`, or else NumPy in float64."""
    return JAX if any(isinstance(each, Tracer) for each in arrays) else NUMPY
