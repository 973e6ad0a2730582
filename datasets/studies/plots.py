"""The parts that the studies' figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model.parameters import Parameter
from ..model.sensors import Sensor
from ..output.plots import Picture, new_figure, picture, plain

_MOST_LABELLED = 16


def evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` places, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def panels(count: int, columns: int, height: float) -> tuple[Any, Any]:
    """A figure with `count` panels, in rows of at most `columns`."""
    columns = min(count, columns)
    figure, axes = new_figure(-(-count // columns), columns, height)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def lay_along(panel: Any, axis: str, unknown: Parameter) -> None:
    """Give the "x" or "y" `axis` of a panel to an unknown."""
    from matplotlib.ticker import LogLocator, NullLocator

    panel.set(**{f"{axis}label": plain(unknown.label), f"{axis}scale": unknown.plot_scale})
    if unknown.plot_scale == "log":
        ticks = getattr(panel, f"{axis}axis")
        low, high = unknown.bounds or (1, 1)
        ticks.set_major_locator(LogLocator(subs=(1, 3) if high < 100 * low else (1,)))
        ticks.set_minor_locator(NullLocator())
        ticks.set_major_formatter("{x:,.6g}")
    else:
        panel.locator_params(axis=axis, nbins=4)


def matrix(
    values: np.ndarray,
    inputs: Sequence[str],
    sensors: Sequence[Sensor],
    caption: str,
    top: float | None = None,
) -> Picture:
    """(input, reading) `values` as coloured cells: blue above zero and red below, full at `top`."""
    figure, (panel,) = new_figure(height=1.1 + min(0.33 * len(inputs), 12))
    top = top or float(np.nan_to_num(abs(values)).max()) or 1.0
    cells = panel.imshow(values, cmap="RdBu", vmin=-top, vmax=top, aspect="auto")
    shown = evenly(len(sensors), 40)
    slant = {"rotation": 45, "ha": "right"} if len(sensors) > 9 else {}
    panel.set_xticks(shown, [plain(sensors[place].column) for place in shown], **slant)
    panel.set_yticks(range(len(inputs)), map(plain, inputs))
    panel.grid(False)
    if len(sensors) > _MOST_LABELLED:
        figure.colorbar(cells)
        return picture(figure, caption)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.6 * top else "black"
        text = f"{value:z.{2 if abs(value) < 100 else 0}f}" if np.isfinite(value) else ""
        panel.text(column, row, text, ha="center", va="center", color=colour, size=9)
    return picture(figure, caption)
