"""Short names for results, so that one is reused only where it would be the same again."""

import ast
import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from .cache import cache_entry
from .files import replacing

SOURCE = Path(__file__).parents[2]


def fingerprint(*settings: object) -> str:
    """A name that changes with any of `settings`."""
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:20]


@cache
def code_fingerprint(*patterns: str, without: tuple[str, ...] = ()) -> str:
    """A name that changes with what some source files do, but not with their wording or layout.

    The files are those that match `patterns`, such as "fem/**/*.py", and none of `without`. The
    version would not do instead: every install from a clone has the same one.
    """
    paths = sorted(_matching(patterns) - _matching(without), key=Path.as_posix)
    texts = [path.read_text(encoding="utf-8") for path in paths]
    # Parsing is slow, so its outcome is kept under the name of the exact text.
    kept = cache_entry("code", fingerprint(Path(__file__).read_bytes(), texts))
    with suppress(OSError, UnicodeError):
        if re.fullmatch(r"[0-9a-f]{20}", name := kept.read_text(encoding="ascii")):
            return name
    name = fingerprint([_behaviour(text) for text in texts])
    with suppress(OSError), replacing(kept) as scratch:
        scratch.write_text(name, encoding="ascii")
    return name


def _matching(patterns: tuple[str, ...]) -> set[Path]:
    paths = set()
    for pattern in patterns:
        if not (found := set(SOURCE.glob(pattern))):
            raise RuntimeError(f"No source file matches {pattern}, so changes would go unseen.")
        paths |= found
    return paths


def _behaviour(source: str) -> str:
    """The code without its comments, docstrings, error messages and layout."""
    return ast.unparse(_Unworded().visit(ast.parse(source)))


class _Unworded(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc = node.exc.func
        return node
