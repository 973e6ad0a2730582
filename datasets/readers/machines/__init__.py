"""Deflectometers' own files. Each maker has a module, whose reader gives a `Recording`."""

from .markers import read_binary, read_text

__all__ = ["read_binary", "read_text"]
