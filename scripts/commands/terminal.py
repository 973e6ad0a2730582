"""What every command shares: the console, progress bars and tables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console

# Markup is off, so that the user's text stays text.
console = Console(markup=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, soft_wrap=True, stderr=True)


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A callback for the library's `progress` arguments: a stage's name, and the share done."""
    from rich.progress import Progress

    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bars:
        tasks = {}

        def advance(stage: str, share: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1.0)
                if not errors.is_terminal:
                    errors.print(f"{stage}...")
            bars.update(tasks[stage], completed=share)

        yield advance


def print_table(frame: Any) -> None:
    """A small DataFrame, with its numbers rounded for reading."""
    from rich import box
    from rich.table import Table

    from ...datasets.output.pages import show_number

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(frame.columns):
        table.add_column(str(name), justify="right" if place else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*map(show_number, row))
    if len(frame):
        console.print(table)
