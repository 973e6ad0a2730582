"""Where a command's files go, and what becomes of the files that are already there."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..errors import InputError, option
from .cache import cache_folder
from .files import permanent_backup, stored_kind
from .ledger import LEDGER, Ledger, checksum, read_ledger
from .transaction import change_together

# Writes one file, at the path that it is given.
Writer = Callable[[Path], object]

REPORT = "report.html"
_NETWORKS = ("network", "forward network")  # which say themselves that pavinv wrote them
_REPORT_MARK = b"<footer>Made by pavinv "  # in every report that has been released
# What version 0.1, which kept no ledger, wrote beside a report.
_UNRECORDED_RUN = (
    *(REPORT, "results.csv", "results.xlsx", "sections.csv", "changes.csv", "metrics.csv"),
    *("errors_by_range.csv", "model.h5", "coverage.csv", "importance.csv"),
    *("test_predictions.csv", "forecasts.csv", "priorities.csv"),
)


@dataclass(frozen=True)
class Destination:
    """A `folder` that is to receive files, from a command that reads `inputs`.

    If `whole`, they are one run, and take the place of all the files of the run before.
    """

    folder: Path
    inputs: tuple[Path, ...] = ()
    whole: bool = False

    def check(self, *names: str) -> None:
        """Raise unless files of these `names` can be written with no loss to the user."""
        for folder in (self.folder, *self.folder.parents):
            if folder.exists() and not folder.is_dir():
                raise InputError(f"{folder} is a file, not a folder. {_another_name()}")
        ledger = read_ledger(self.folder)
        ours = {*ledger.checksums, *self.earlier_run()}
        for name in names:
            path = self.folder / name
            refuse_inputs(path, *self.inputs)
            if not path.exists() or (path.is_file() and path.stat().st_size == 0):
                continue
            kind = stored_kind(path)
            if kind == "database":
                raise InputError(f"{path} is a database, and would be lost. {_another_name()}")
            if name not in ours and kind not in _NETWORKS:
                raise InputError(
                    f"{path} exists, and pavinv has no record of writing it. "
                    f"Move or delete it, or give {option('output')} another name."
                )

    def earlier_run(self) -> list[str]:
        """The names of the files that the latest run left in the folder."""
        ledger, report = read_ledger(self.folder), self.folder / REPORT
        if ledger.run or not report.is_file() or _REPORT_MARK not in report.read_bytes():
            return ledger.run
        return [name for name in _UNRECORDED_RUN if (self.folder / name).is_file()]

    def write(self, writers: Mapping[str, Writer]) -> dict[str, str]:
        """Write all the files, by name, or else none. Gives the backups' names, by earlier name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".pavinv-", dir=self.folder, ignore_cleanup_errors=True
        ) as scratch:
            staged = Path(scratch)
            for name, write in writers.items():
                write(staged / name)
            with _turn():
                self.check(*writers)  # again, since the work may have taken hours
                return self._install(staged, list(writers))

    def _install(self, staged: Path, names: list[str]) -> dict[str, str]:
        folder, ledger = self.folder, read_ledger(self.folder)
        stale = [name for name in self._retiring() if name not in names]
        checksums, backups = dict(ledger.checksums), {}
        for name in (name for name in (*names, *stale) if (folder / name).exists()):
            recorded = checksums.pop(name, "")
            if ledger.unchanged(name):
                backups[name] = self._rolling_backup(name, ledger)
                checksums[backups[name]] = recorded
            else:  # left out of the ledger, and so never replaced
                backups[name] = permanent_backup(folder / name).name
            shutil.copy2(folder / name, staged / backups[name])
        checksums |= {name: checksum(staged / name) for name in names}
        run = names if self.whole else [name for name in ledger.run if name not in names]
        (staged / LEDGER).write_text(Ledger(folder, checksums, run).to_json(), encoding="ascii")

        # The old report goes first and the new one comes last, so that not even a power cut
        # leaves a report beside another run's tables.
        leaving = dict.fromkeys(name for name in (REPORT, *stale) if name in backups)
        arriving = [LEDGER, *sorted(names, key=lambda name: name == REPORT)]
        changes = [
            *((folder / name, staged / name) for name in backups.values()),
            *((folder / name, None) for name in leaving),
            *((folder / name, staged / name) for name in arriving),
        ]
        change_together(changes, spare=Path(tempfile.mkdtemp(dir=staged)))
        return backups

    def _retiring(self) -> list[str]:
        paths = [self.folder / name for name in self.earlier_run()] if self.whole else []
        needed = [p for p in paths if _among(p, self.inputs) or stored_kind(p) == "database"]
        return [path.name for path in paths if path not in needed]

    def _rolling_backup(self, name: str, ledger: Ledger) -> str:
        """NAME.bak, unless that holds anything but the backup before this one."""
        numbered = (self.folder / f"{name}.previous{n}.bak" for n in itertools.count(1))
        return next(
            path.name
            for path in itertools.chain([self.folder / f"{name}.bak"], numbered)
            if not path.exists() or (ledger.unchanged(path.name) and not _among(path, self.inputs))
        )


def refuse_inputs(output: Path, *inputs: Path) -> None:
    """Raise if writing `output` would replace a folder, a device or one of `inputs`."""
    if output.exists() and not output.is_file():
        what = "a folder" if output.is_dir() else "a device"
        raise InputError(f"{output} is {what}, where a file should go. {_another_name()}")
    if _among(output, inputs):
        raise InputError(f"{output} is also an input, and would be lost. {_another_name()}")


@contextmanager
def _turn() -> Iterator[None]:
    """Commands take turns at a ledger. A cache that has no room for the lock stops no output."""
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(cache_folder() / "outputs.lock", timeout=60))
        yield


def _among(path: Path, others: tuple[Path, ...]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _another_name() -> str:
    return f"Give {option('output')} another name."
