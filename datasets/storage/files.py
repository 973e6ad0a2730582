"""Reading text, and writing files so that an interruption leaves nothing half written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from ..errors import InputError

PathLike = str | os.PathLike[str]

# With every encoding allowed, the µm in a Windows file is taken for one Chinese character.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb2312"]


def read_bytes(path: PathLike, limit_mb: int) -> bytes:
    """A file's content, refused at once if it is missing, empty or over `limit_mb`."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file in it.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the name and the folder.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty. Export or copy it again.")
    if size > limit_mb * 1e6:
        raise InputError(f"{path}: {size / 1e6:.0f} MB is over the {limit_mb} MB limit. Split it.")
    return path.read_bytes()


def decode(content: bytes, path: PathLike) -> str:
    """The text in `content`, whatever its encoding. `path` names it in an error."""
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"{path}: this is not text that can be read. Export it as CSV in UTF-8.")
    return str(match)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path that becomes `path` only if the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
