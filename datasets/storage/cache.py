"""Short names for results, so that one is reused only where it would be the same again."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs


def fingerprint(*settings: object) -> str:
    """A name that changes with any of `settings`, and with the code that makes and learns data."""
    return hashlib.sha256(repr((settings, _code())).encode()).hexdigest()[:20]


@cache
def _code() -> str:
    # The version is not enough: every install from a clone has the same one.
    here, digest = Path(__file__).parents[1], hashlib.sha256()
    patterns = (
        "../fem/**/*.py",
        "model/*.py",
        "solvers/**/*.py",
        "synthetic/*.py",
        "../surrogate/**/*.py",
    )
    for path in sorted(path for pattern in patterns for path in here.glob(pattern)):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def cache_folder() -> Path:
    """Where results are kept for the next run: `PAVINV_CACHE`, or the user's cache folder.

    If that cannot be written, they are kept only until this process ends.
    """
    folder = Path(os.environ.get("PAVINV_CACHE") or platformdirs.user_cache_dir("pavinv"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if folder.is_dir() and os.access(folder, os.W_OK) else Path(_scratch().name)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pavinv-", ignore_cleanup_errors=True)
