"""How every command writes. It claims its output before the work, and writes it afterwards.

table = output_file(output, TABLE, inputs=[model])
table.write(frame)

folder = output_folder(output, ["results.csv", "report.html"], inputs=[model])
folder.write({"results.csv": frame, "report.html": study.write_report})
"""

import itertools
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from .terminal import console

if TYPE_CHECKING:
    import pandas as pd

    from ...datasets.storage.destination import Destination, Writer

# A table, or a function that writes the file at the path that it is given.
Content: TypeAlias = "pd.DataFrame | Writer"

# The endings that a kind of file may have. Messages offer the first two.
TABLE = (".csv", ".xlsx", ".txt", "")
HDF5 = (".h5", ".hdf5", ".hdf", ".nc", "")
ONNX = (".onnx",)


@dataclass(frozen=True)
class OutputFile:
    """One file, which `output_file` has found safe to write."""

    destination: "Destination"
    name: str

    def write(self, content: Content) -> None:
        """Write the file. If that fails, write it somewhere else, and raise to say where."""
        from ...datasets.errors import InputError

        wanted = self.destination.folder / self.name
        try:
            deliver(self.destination, {self.name: content})
        except (OSError, InputError) as error:
            for spare in _spare_paths(wanted.parent, wanted.stem, wanted.suffix):
                with suppress(OSError):
                    deliver(replace(self.destination, folder=spare.parent), {spare.name: content})
                    raise InputError(_not_written(wanted, error, spare)) from error
            raise InputError(_not_written(wanted, error, None)) from error


@dataclass(frozen=True)
class OutputFolder:
    """A folder for one run's files, which `output_folder` has found safe to write."""

    destination: "Destination"

    def write(self, contents: Mapping[str, Content]) -> None:
        """Write all the files. If that fails, write them somewhere else, and raise to say where."""
        from ...datasets.errors import InputError

        wanted = self.destination.folder
        try:
            deliver(self.destination, contents)
        except (OSError, InputError) as error:
            for spare in _spare_paths(*self._beside()):
                try:
                    deliver(replace(self.destination, folder=spare), contents)
                except (OSError, InputError):
                    with suppress(OSError):
                        spare.rmdir()
                else:
                    raise InputError(_not_written(wanted, error, spare)) from error
            raise InputError(_not_written(wanted, error, None)) from error

    def for_failure(self) -> "OutputFolder":
        """Where a failed run leaves its reasons: here, unless that would displace a result."""
        if not self.destination.earlier_run():
            return self
        parent, name = self._beside()
        return OutputFolder(replace(self.destination, folder=parent / f"{name}-failed"))

    def _beside(self) -> tuple[Path, str]:
        folder = self.destination.folder
        return (folder, "pavinv") if folder.name in ("", "..") else (folder.parent, folder.name)


def output_file(path: Path, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> OutputFile:
    """Claim `path`, which must end in one of `suffixes`. Raises if the user would lose by it."""
    from ...datasets.storage.destination import Destination

    destination = Destination(path.parent, tuple(filter(None, inputs)))
    destination.check(path.name)
    require_suffix(path, suffixes)
    return OutputFile(destination, path.name)


def output_folder(path: Path, names: Iterable[str], inputs: Iterable[Path | None]) -> OutputFolder:
    """Claim a folder for a run that may write `names`. Raises if the user would lose by it."""
    from ...datasets.storage.destination import Destination

    destination = Destination(path, tuple(filter(None, inputs)), whole=True)
    destination.check(*names)
    return OutputFolder(destination)


def require_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Raise if the name of `path` would promise another format than the one that is written."""
    from ...datasets.errors import InputError

    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path}: this command does not write {path.suffix or 'such'} files. "
            f"Give -o a name that ends in {' or '.join(suffixes[:2])}."
        )


def deliver(destination: "Destination", contents: Mapping[str, Content]) -> None:
    """Write `contents`, by name, and say what became of the earlier files."""
    backups = destination.write({name: _writer(content) for name, content in contents.items()})
    for name in contents:
        kept = f" (the earlier file is now {backups.pop(name)})" if name in backups else ""
        console.print(f"Wrote {destination.folder / name}{kept}")
    for name, backup in backups.items():
        console.print(f"{destination.folder / name}, from an earlier run, is now {backup}")


def _writer(content: Content) -> "Writer":
    if callable(content):
        return content
    from ...datasets.output.tables import write_table

    return partial(write_table, content)


def _spare_paths(beside: Path, stem: str, suffix: str = "") -> Iterable[Path]:
    """A new name in each of the folders that are worth trying, nearest first."""
    folders = [beside.absolute(), Path.cwd()]
    with suppress(OSError):
        folders.append(Path(tempfile.gettempdir()))
    for folder in dict.fromkeys(folders):
        paths = (folder / f"{stem}-{number}{suffix}" for number in itertools.count(2))
        with suppress(OSError):
            yield next(path for path in paths if not path.exists())


def _not_written(wanted: Path, error: Exception, spare: Path | None) -> str:
    if isinstance(error, OSError):
        problem = (
            f"{wanted} could not be written ({error.strerror or error}), and is as it was. "
            "Close any program that has it open, and check its permissions and the free space."
        )
    else:
        problem = str(error)
    return f"{problem} This run's output is in {spare} instead." if spare else problem
