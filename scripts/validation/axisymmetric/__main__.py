"""Run the checks, and print their errors as a Markdown table."""

from typing import Annotated

import numpy as np
import typer

from . import checks

CHECKS = (
    "reference",
    "linear",
    "settling",
    "refinement",
    "seals",
    "stepping",
    "twins",
    "smoothness",
)


def main(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(CHECKS))] = None,
) -> None:
    """Errors of the finite elements in percent, at each case's worst reading."""
    if unknown := set(names or ()) - set(CHECKS):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(CHECKS)}.")
    print("| check | of | cases answered | median | 90th percentile | worst |\n" + "|---" * 6 + "|")
    for name in names or CHECKS:
        for subject, errors in getattr(checks, name)().items():
            answered = f"{np.isfinite(errors).sum()} of {len(errors)}"
            figures = [f"{each:.2g}" for each in np.nanpercentile(errors, [50, 90, 100])]
            print("| " + " | ".join([name, subject, answered, *figures]) + " |", flush=True)


if __name__ == "__main__":
    typer.run(main)
