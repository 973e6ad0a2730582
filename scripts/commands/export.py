"""`pavinv export`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from .options import NetworkFile
from .outputs import ONNX, output_file


def export(
    network: NetworkFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write: .onnx.")],
) -> None:
    """Write a network as ONNX, for other programs."""
    from ...surrogate import export_onnx, load_network
    from ...surrogate.network.export import require_onnx

    file = output_file(output, ONNX, [network])
    require_onnx()
    file.write(partial(export_onnx, load_network(network)))
