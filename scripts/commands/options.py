"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file (TOML), or a forward network.")
]
DatabaseFile = Annotated[
    Path, typer.Argument(metavar="DATABASE", help="From `pavinv generate` or `pavinv import`.")
]
NetworkFile = Annotated[Path, typer.Argument(metavar="NETWORK", help="From `pavinv train`.")]
Emulator = Annotated[
    Path | None,
    typer.Option(metavar="NETWORK", help="A forward network, to stand in for the solver."),
]
History = Annotated[bool, typer.Option("--history", help="Whole time histories.")]
# JAX and HDF5 hold a seed in 64 bits.
Seed = Annotated[
    int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same result.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, to use many machines.")
]
