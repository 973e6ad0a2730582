"""Bytes as text, whatever their encoding."""

import chardet

from ..errors import InputError
from .files import PathLike

# In these, the bytes of a Western "µm" or "°C" spell a common letter, so they would win wrongly.
_LOOKALIKES = ("big5", "cp949", "cp874", "tis-620")


def decode(content: bytes, path: PathLike) -> str:
    """The text in `content`, with every line ending in a line feed. `path` names it in an error."""
    encoding = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_LOOKALIKES,
        prefer_superset=True,
        max_bytes=len(content),
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path}: this is not text that can be read. Export it as CSV in UTF-8.")
    # DOS ends a file with Ctrl-Z, and an interrupted copy with zeros.
    text = content.decode(encoding, "replace").lstrip("\ufeff").rstrip("\x1a\0")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
