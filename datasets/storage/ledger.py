"""A folder's record of the files that commands wrote there, to tell them from the user's."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

LEDGER = ".pavinv-outputs.json"


@dataclass(frozen=True)
class Ledger:
    """The checksum of each file as it was written, and the files of the folder's latest `run`."""

    folder: Path
    checksums: dict[str, str] = field(default_factory=dict)
    run: list[str] = field(default_factory=list)

    def unchanged(self, name: str) -> bool:
        """Whether a command wrote this file, and nobody has changed it since."""
        try:
            return name in self.checksums and checksum(self.folder / name) == self.checksums[name]
        except OSError:
            return False

    def to_json(self) -> str:
        """The text that `read_ledger` reads."""
        return json.dumps({"checksums": self.checksums, "run": self.run}, indent=1)


def read_ledger(folder: Path) -> Ledger:
    """The record of those files that are still in `folder`. A damaged one vouches for nothing."""
    try:
        stored = json.loads((folder / LEDGER).read_bytes())
        present = {path.name for path in folder.iterdir()}
        checksums = {name: value for name, value in stored["checksums"].items() if name in present}
        return Ledger(folder, checksums, [name for name in stored["run"] if name in checksums])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Ledger(folder)


def checksum(path: Path) -> str:
    """Of a file's content, so that the record still holds in a copy of the folder."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
