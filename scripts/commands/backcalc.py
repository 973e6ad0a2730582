"""`pavinv backcalc`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from .models import open_model, show_emulation
from .options import Emulator, ModelFile
from .outputs import Content, output_folder
from .read import Files, with_reader_options
from .terminal import console, print_table, progress

_MOST_FLAGS = 6


@with_reader_options
def backcalc(
    model: ModelFile,
    files: Files,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the tables and report.html.")
    ] = Path("results"),
    method: Annotated[
        str, typer.Option(help="hybrid (a network, then the solver), solver or network.")
    ] = "hybrid",
    network: Annotated[
        Path | None, typer.Option(help="From `pavinv train`. By default one is made and cached.")
    ] = None,
    emulator: Emulator = None,
    history: Annotated[bool, typer.Option("--history", help="Fit whole time histories.")] = False,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Fit rows that agree in it together.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A sensor to leave out.")
    ] = None,
    seating: Annotated[
        int, typer.Option(min=0, help="Drops at each station that only bed the plate.")
    ] = 0,
    excel: Annotated[bool, typer.Option("--excel", help="Also write results.xlsx.")] = False,
    us_units: Annotated[bool, typer.Option("--us-units", help="Mils, ksi, lbf and feet.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find layer moduli from measurements, with intervals and a report."""
    from ... import datasets, inversion, surrogate
    from ...datasets.readers.for_model import reading_options

    tables = ["results.csv", *(["results.xlsx"] if excel else [])]
    inputs = [model, *files, network, emulator, reading.get("thickness")]
    folder = output_folder(output, [*tables, "stations.csv", "sections.csv", "report.html"], inputs)
    loaded = open_model(model, emulator)
    options = reading_options(loaded) | reading
    survey = datasets.read_measurements(*files, histories=history, **options)
    with progress() as advance:
        result = inversion.backcalculate(
            loaded,
            survey,
            method=method.lower(),
            network=surrogate.load_network(network) if network else None,
            history=history,
            group=group,
            ignore=ignore or (),
            seating=seating,
            progress=advance,
        )

    solved = result.solved
    console.print(
        f"Solved {solved.sum():,} of {len(solved):,} rows with the {loaded.solver.name} solver."
        + (f" Median RMS misfit {result.table['rms_pct'].median():.2f}%." if solved.any() else "")
    )
    print_table(result.summary(us_units))
    for flag, rows in result.flag_counts().head(_MOST_FLAGS).itertuples(index=False):
        console.print(f"{rows:>7,}  {flag}")
    console.print(" ".join(result.origins), style="dim")
    show_emulation(loaded, cautions=False)  # which are among the result's
    for caution in result.cautions:
        console.print(caution, style="yellow")

    contents: dict[str, Content] = dict.fromkeys(tables, partial(result.write_table, us=us_units))
    contents |= {f"{name}.csv": table for name, table in result.by_place(us_units).items()}
    contents["report.html"] = partial(result.write_report, us=us_units)
    (folder if solved.any() else folder.for_failure()).write(contents)
    if not solved.any():
        raise datasets.InputError(
            f"No row of {survey.source} could be solved. Row 1: {result.table['flags'][0]}."
        )
