"""Opening a network's file, whichever way the network runs."""

from contextlib import suppress

import h5py

from ...datasets.storage.files import PathLike
from .forward import ForwardNetwork, load_forward
from .inverse import Network, load_inverse
from .storage import FORWARD


def load_network(path: PathLike) -> Network | ForwardNetwork:
    """The inverse or forward network whose `save` wrote the HDF5 file at `path`."""
    kind = None
    # The loader says what is wrong with a file that cannot be read.
    with suppress(OSError, RuntimeError, TypeError, UnicodeError), h5py.File(path, "r") as store:
        kind = store.attrs.get("kind")
    return load_forward(path) if kind == FORWARD else load_inverse(path)
