"""`pavinv import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .outputs import HDF5, require_suffix
from .terminal import console


def _columns(flag: str, meaning: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"Without a model: {meaning}")


def import_runs(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A CSV file or workbook: a row for each run.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The database to write: .h5.")],
    model: Annotated[
        Path | None, typer.Option(help="A model file that says what the columns are.")
    ] = None,
    parameters: Annotated[list[str] | None, _columns("--parameter", "a parameter.")] = None,
    sensors: Annotated[list[str] | None, _columns("--sensor", "a reading.")] = None,
    inputs: Annotated[
        list[str] | None, _columns("--input", "a parameter that a test measures.")
    ] = None,
    proportional_to: Annotated[
        str | None, _columns("--proportional-to", "the load, if the runs are linear in it.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a different database of that name.")
    ] = False,
) -> None:
    """Make a database from another program's runs."""
    from ... import datasets
    from ...datasets.model.notices import Severity
    from ...datasets.storage.destination import refuse_inputs

    refuse_inputs(output, *filter(None, [table, model]))
    require_suffix(output, HDF5)
    database = datasets.import_runs(
        table,
        output,
        datasets.load_model(model) if model else None,
        parameters=parameters or (),
        sensors=sensors or (),
        inputs=inputs or (),
        proportional_to=proportional_to,
        sheet=sheet,
        overwrite=overwrite,
    )
    schema = database.schema
    console.print(f"{output} holds {len(database):,} {database.description}.")
    for parameter in database.varied:
        words = parameter.describe()
        if parameter.name in schema.known_inputs:
            words = words.replace("unknown", "known at a test")
        console.print(f"  {parameter.name}: {words}")
    if model is None:  # or else a note below lists the model's values
        for fixed in (each for each in schema.parameters if each not in database.varied):
            console.print(f"  {fixed.name}: {fixed.describe()} in every run")
    console.print(f"  sensors: {', '.join(sensor.column for sensor in schema.sensors)}")
    for note in database.notices.sentences(Severity.NOTE):
        console.print(note, style="dim")
    for caution in database.cautions:
        console.print(caution, style="yellow")
