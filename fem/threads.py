"""Keeping BLAS to one thread."""

from contextlib import AbstractContextManager


def one_thread() -> AbstractContextManager[object]:
    """A block for small matrices, on which NumPy's and SciPy's threads spin against each other."""
    import scipy.linalg  # noqa: F401  (only a loaded BLAS can be limited)
    from threadpoolctl import threadpool_limits  # not above, since it changes the environment

    return threadpool_limits(1, "blas")
