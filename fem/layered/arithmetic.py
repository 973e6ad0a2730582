"""Complex numbers as pairs of reals, so that a whole kernel compiles to one vector loop.

On a CPU, XLA does not vectorise its own complex type, nor sine and cosine. With these pairs the
layered kernel runs about ten times faster, and its formulas read the same.
"""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp


def fusible(value: Any) -> Any:
    """`value`, unchanged, through one cheap operation.

    XLA splits a loop at any quotient, root or exponential that is used twice, and then repeats
    the arithmetic before it in each piece. This gives such a result a single user.
    """
    return value + 1e-300


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Complex:
    """An array of complex numbers. It mixes with real arrays."""

    real: Any
    imag: Any

    __array_ufunc__ = None  # NumPy arrays on the left defer to the operators below.

    def __add__(self, other: Any) -> "Complex":
        if isinstance(other, Complex):
            return Complex(self.real + other.real, self.imag + other.imag)
        return Complex(self.real + other, self.imag)

    def __mul__(self, other: Any) -> "Complex":
        if isinstance(other, Complex):
            return Complex(
                self.real * other.real - self.imag * other.imag,
                self.real * other.imag + self.imag * other.real,
            )
        return Complex(self.real * other, self.imag * other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Complex":
        return Complex(-self.real, -self.imag)

    def __sub__(self, other: Any) -> "Complex":
        return self + -other

    def __rsub__(self, other: Any) -> "Complex":
        return -self + other

    def sqrt(self) -> "Complex":
        """The root whose real part is positive."""
        size = jnp.sqrt(self.real**2 + self.imag**2)
        larger = fusible(jnp.sqrt(0.5 * (size + abs(self.real))))
        smaller = fusible(0.5 * self.imag / larger)
        right_half = self.real > 0
        return Complex(
            jnp.where(right_half, larger, abs(smaller)),
            jnp.where(right_half, smaller, jnp.where(self.imag < 0, -larger, larger)),
        )

    def exp(self) -> "Complex":
        """The exponential, from Taylor series for a quarter of the angle, doubled twice."""
        angle = 0.25 * (self.imag - math.tau * jnp.round(self.imag / math.tau))
        cosine = sinc = 0.0
        for n in reversed(range(9)):
            cosine = cosine * angle**2 + (-1) ** n / math.factorial(2 * n)
            sinc = sinc * angle**2 + (-1) ** n / math.factorial(2 * n + 1)
        turn = Complex(cosine, sinc * angle)
        turn = turn * turn
        return turn * turn * fusible(jnp.exp(self.real))


def reciprocal(value: Any) -> Any:
    """One over a real or `Complex` array."""
    if isinstance(value, Complex):
        return Complex(value.real, -value.imag) * reciprocal(value.real**2 + value.imag**2)
    return fusible(1 / value)


def sqrt(value: Any) -> Any:
    """The square root of a real or `Complex` array."""
    return value.sqrt() if isinstance(value, Complex) else jnp.sqrt(value)


def exp(value: Any) -> Any:
    """The exponential of a real or `Complex` array."""
    return value.exp() if isinstance(value, Complex) else jnp.exp(value)


def joined(tree: Any) -> Any:
    """`tree`, with JAX's own complex arrays in place of pairs."""
    return jax.tree.map(
        lambda leaf: jax.lax.complex(leaf.real, leaf.imag) if isinstance(leaf, Complex) else leaf,
        tree,
        is_leaf=lambda leaf: isinstance(leaf, Complex),
    )


def paired(value: Any) -> Any:
    """A complex array as a pair. A real one stays as it is."""
    return Complex(value.real, value.imag) if jnp.iscomplexobj(value) else value
