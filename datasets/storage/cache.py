"""The folder where results are kept for the next run: private, and of limited size."""

import os
import re
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from ..errors import InputError

DEFAULT_LIMIT_MB = 1000

# The names of each shelf's entries. PAVINV_CACHE may hold the user's files too, which must stay.
_ENTRIES = {
    "code": r"[0-9a-f]{20}",
    "compiled": r".+-[0-9a-f]{64}-(cache|atime)",
    "databases": r"[0-9a-f]{20}\.h5(\.[0-9a-f]{8}\.unfinished)?",
    "networks": r"[0-9a-f]{20}\.h5",
    "slabs": r"[0-9a-f]{20}\.h5",
}


def cache_folder() -> Path:
    """Where results are kept for the next run: `PAVINV_CACHE`, or the user's cache folder.

    If that cannot be written, they are kept only until this process ends.
    """
    folder = Path(os.environ.get("PAVINV_CACHE") or platformdirs.user_cache_dir("pavinv"))
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder if folder.is_dir() and os.access(folder, os.W_OK) else Path(_scratch().name)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pavinv-", ignore_cleanup_errors=True)


def cache_entry(shelf: str, name: str) -> Path:
    """The path of an entry on a `shelf` such as "slabs". If it exists, it counts as just used."""
    path = cache_folder() / shelf / name
    with suppress(OSError):
        os.utime(path)
    return path


def training_lock(name: str) -> FileLock:
    """Held while the network `name` is made or read. It keeps that and its database in place."""
    folder = cache_folder() / "networks"
    folder.mkdir(exist_ok=True)
    return FileLock(folder / f"{name}.lock")


def compiled_folder() -> Path | None:
    """Where compiled code is kept. None if someone else could put code there, for us to run."""
    root = cache_folder()
    folder = root / "compiled"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        if sys.platform == "win32":  # where a user's profile is private, and modes mean nothing
            return folder if folder.resolve().is_relative_to(Path.home().resolve()) else None
        if folder.is_symlink() or {root.stat().st_uid, folder.stat().st_uid} != {os.geteuid()}:
            return None
        if _others_can_write(root):
            if os.environ.get("PAVINV_CACHE"):
                return None  # it may be shared on purpose
            root.chmod(0o700)
        exposed = _others_can_write(folder)
        folder.chmod(0o700)
        if exposed:
            for entry in _entries(root, "compiled"):
                entry.unlink(missing_ok=True)
    except OSError:
        return None
    return folder


def _others_can_write(folder: Path) -> bool:
    return bool(folder.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH))


def cache_limit() -> float:
    """The most bytes to keep: `PAVINV_CACHE_MB` megabytes, or the default."""
    text = os.environ.get("PAVINV_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    with suppress(ValueError):
        if float(text) >= 0:
            return 1e6 * float(text)
    raise InputError(f'PAVINV_CACHE_MB is "{text}". Set it to a number of megabytes, such as 500.')


def trim_cache() -> None:
    """Delete the entries that were used longest ago, until the rest are within the limit."""
    root, found = cache_folder(), []
    for entry in (entry for shelf in _ENTRIES for entry in _entries(root, shelf)):
        with suppress(OSError):  # another command has just deleted it
            parts = [part.stat() for part in (entry.iterdir() if entry.is_dir() else [entry])]
            # JAX does not mark what it reads, but the file system does.
            used = max((max(part.st_atime, part.st_mtime) for part in parts), default=0)
            found.append((used, sum(part.st_size for part in parts), entry))
    excess = sum(size for _, size, _ in found) - cache_limit()
    for _, size, entry in sorted(found):
        if excess <= 0:
            break
        with suppress(OSError):  # it is in use
            _evict(entry)
            excess -= size


def _entries(root: Path, shelf: str) -> list[Path]:
    with suppress(OSError):
        return [p for p in (root / shelf).iterdir() if re.fullmatch(_ENTRIES[shelf], p.name)]
    return []


def _evict(entry: Path) -> None:
    if entry.parent.name not in ("databases", "networks"):
        entry.unlink()
        return
    with training_lock(entry.name.partition(".")[0]).acquire(timeout=0):
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
