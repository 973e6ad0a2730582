"""The model that a command works on: from its file, from a network's, or from both."""

from pathlib import Path
from typing import TYPE_CHECKING

from .terminal import console

if TYPE_CHECKING:
    from ...datasets import Model


def open_model(path: Path, emulator: Path | None = None) -> "Model":
    """The model at `path`, with `emulator` as its solver. A forward network is a model too."""
    from ...datasets import InputError, load_model
    from ...datasets.storage.files import stored_kind

    if (kind := stored_kind(path)) is None and emulator is None:
        return load_model(path)
    from ...surrogate import emulate
    from ...surrogate.network.storage import FORWARD

    if kind is None and emulator is not None:
        return emulate(emulator, load_model(path))
    if kind != FORWARD:
        raise InputError(
            f"{path} is a {kind}. Give a model file (TOML) here, or a network from "
            "`pavinv train --forward`."
        )
    if emulator is not None:
        raise InputError(f"{path} is itself a forward network. Leave out --emulator.")
    return emulate(path)


def show_emulation(model: "Model", cautions: bool = True) -> None:
    """Say that a network stands in for the solver, how well, and what of the model it lacks."""
    from ...datasets.model.notices import Severity

    for note in model.notices.sentences(Severity.NOTE):
        console.print(note, style="dim")
    for caution in model.notices.sentences(Severity.CAUTION) if cautions else ():
        console.print(caution, style="yellow")
