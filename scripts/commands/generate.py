"""`pavinv generate`."""

from pathlib import Path
from typing import Annotated

import typer

from .models import open_model, show_emulation
from .options import Emulator, History, ModelFile, Scheduler, Seed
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
    history: History = False,
    emulator: Emulator = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a different database of that name.")
    ] = False,
) -> None:
    """Make a synthetic training set. Run again, it resumes."""
    from ... import datasets
    from ...datasets.storage.destination import refuse_inputs

    refuse_inputs(output, *filter(None, [model, emulator]))
    if overwrite or not output.exists():  # or else nothing will be written
        require_suffix(output, HDF5)
    loaded = open_model(model, emulator)
    show_emulation(loaded)
    with progress() as advance:
        database = datasets.generate(
            loaded,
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
    for caution in database.cautions:
        console.print(caution, style="yellow")
