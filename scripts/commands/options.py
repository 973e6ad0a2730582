"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file (TOML).")]
DatabaseFile = Annotated[Path, typer.Argument(metavar="DATABASE", help="From `pavinv generate`.")]
# JAX and HDF5 hold a seed in 64 bits.
Seed = Annotated[
    int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same result.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, to use many machines.")
]
