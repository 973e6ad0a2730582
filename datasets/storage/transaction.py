"""Changing several files of a folder together: all of them, or none."""

import shutil
from collections.abc import Sequence
from pathlib import Path


def change_together(changes: Sequence[tuple[Path, Path | None]], spare: Path) -> None:
    """In order, replace each path by the file paired with it, or delete it if that is None.

    An error or an interrupt undoes them all. `spare` is an empty folder on the same disk.
    """
    earlier = [
        Path(shutil.copy2(path, spare / str(step))) if path.exists() else None
        for step, (path, _) in enumerate(changes)
    ]
    begun = 0
    try:
        for path, new in changes:
            begun += 1
            _put(path, new)
    except BaseException:
        for (path, new), old in reversed(list(zip(changes, earlier, strict=True))[:begun]):
            happened = not (new or path).exists()
            if happened:
                _put(path, old)
        raise


def _put(path: Path, new: Path | None) -> None:
    if new is None:
        path.unlink(missing_ok=True)
    else:
        new.replace(path)
