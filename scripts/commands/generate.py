"""`pavinv generate`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import ModelFile, Scheduler, Seed
from .outputs import HDF5, require_suffix
from .terminal import console, progress


def generate(
    model: ModelFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The database to write: .h5.")],
    count: Annotated[
        int | None, typer.Option("--samples", "-n", help="How many. A grid with steps needs none.")
    ] = None,
    seed: Seed = 0,
    design: Annotated[str, typer.Option(help="sobol, lhs, random or grid.")] = "sobol",
    exact: Annotated[bool, typer.Option("--exact", help="No Monte Carlo scatter.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Whole time histories.")] = False,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a different database of that name.")
    ] = False,
) -> None:
    """Make a synthetic training set. Run again, it resumes."""
    from ... import datasets
    from ...datasets.storage.destination import refuse_inputs

    refuse_inputs(output, model)
    if overwrite or not output.exists():  # or else nothing will be written
        require_suffix(output, HDF5)
    with progress() as advance:
        database = datasets.generate(
            datasets.load_model(model),
            count,
            output,
            seed=seed,
            design=design.lower(),
            exact=exact,
            history=history,
            client=scheduler,
            overwrite=overwrite,
            progress=advance,
        )
    varied = ", ".join(parameter.name for parameter in database.varied)
    console.print(f"{output} holds {len(database):,} synthetic samples over {varied}.")
