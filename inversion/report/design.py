"""The engineering results as sections of a page. Their size does not grow with the survey."""

from typing import Any

import numpy as np
import pandas as pd

from ...datasets.model.units import Unit, unit
from ...datasets.output.pages import MAX_TABLE_ROWS, Block, show_number
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture
from ...datasets.us_units import us_unit
from ..design.indices import surface_modulus
from ..design.survey import Quantity, Survey

_MOST_DOTS, _MOST_CURVES = 3000, 6
# Each table's heading, and the quantities in it by stem.
_TABLES = {
    "Basin indices": {
        "d0_normalised": "d0",
        "sci": "SCI",
        "bdi": "BDI",
        "bci": "BCI",
        "area": "AREA",
        "surface_modulus_centre": "Surface modulus, centre",
        "surface_modulus_outer": "Surface modulus, outer",
    },
    "AASHTO 1993": {
        "aashto_mr": "Mr",
        "aashto_mr_design": "Design Mr",
        "aashto_sneff": "SNeff",
        "aashto_overlay": "Overlay",
    },
    "Critical strains": {
        "asphalt_tension": "Asphalt tension",
        "subgrade_compression": "Subgrade compression",
    },
    "Remaining life": {
        "remaining_life": "Remaining life",
        "remaining_time": "Remaining time",
    },
    "Concrete": {
        "slab_k": "k",
        "slab_k_static": "Static k",
        "slab_e": "Slab E",
        "slab_rms": "Plate misfit",
        "slab_edge_stress": "Edge stress",
        "load_transfer": "Load transfer",
        "void_intercept": "Void intercept",
    },
}
_LABELS = {stem: label for labels in _TABLES.values() for stem, label in labels.items()}
_PLOTTED = ("d0_normalised", "aashto_sneff", "remaining_life", "slab_k", "load_transfer")


def report_sections(
    survey: Survey, quantities: dict[str, Quantity], sections: pd.DataFrame, us: bool
) -> dict[str, list[Block]]:
    """Headings and their blocks: the sections with their moduli, and each family of results."""
    if "load_kn" not in sections:
        return {}
    moduli = {
        stem: f"{name} modulus" + " at 25 Hz" * stem.endswith("_25hz")
        for stem, name in zip(survey.modulus_stems, survey.names, strict=True)
    }
    extent = {"Section": sections["section"]}
    extent |= {name.title(): sections[name] for name in ("file", "lane") if name in sections}
    if "from_m" in sections:
        length = _shown(unit("m"), us)
        ends = {f"{end} ({length.label})": f"{end.lower()}_m" for end in ("From", "To")}
        extent |= {label: length.from_si(sections[name]) for label, name in ends.items()}
    force = _shown(unit("kN"), us)
    level = {f"Load ({force.label})": force.from_si(1e3 * sections["load_kn"])}
    extent |= level | {"Drops": sections["drops"], "Flagged": sections["flagged"]}

    def table(lead: dict[str, Any], labels: dict[str, str]) -> list[Block]:
        cells = {}
        for stem, label in labels.items():
            for kind, words in (("", ""), ("_corrected", ", corrected")):
                if each := quantities.get(stem + kind):
                    cells[_heading(label + words, each, us)] = _cells(each, sections, us)
        return [pd.DataFrame(lead | cells)] if cells else []

    blocks = {
        "Uniform sections": [
            "Each cell gives the mean and, in brackets, the cautious percentile: the 15th, or the "
            "85th for deflections, strains and the like. Load levels are kept apart.",
            *(table(extent, moduli) or [pd.DataFrame(extent)]),
            *_along_the_road(survey, quantities, us),
        ]
    }
    for heading, labels in _TABLES.items():
        blocks[heading] = table({"Section": sections["section"]} | level, labels)
    blocks["Basin indices"] += _surface_moduli(survey, us)
    return {heading: own for heading, own in blocks.items() if own}


def _shown(metric: Unit, us: bool) -> Unit:
    return us_unit(metric) if us else metric


def _heading(label: str, quantity: Quantity, us: bool) -> str:
    symbol = _shown(quantity.unit, us).label.replace("pct", "%")
    return f"{label} ({symbol})" if symbol else label


def _cells(quantity: Quantity, sections: pd.DataFrame, us: bool) -> list[str]:
    columns = [quantity.column("mean"), quantity.column(f"p{quantity.percentile}")]
    values = _shown(quantity.unit, us).from_si(quantity.unit.to_si(sections[columns].to_numpy()))
    cells = [
        "" if np.isnan(mean) else f"{show_number(mean)}\u00a0({show_number(cautious)})"
        for mean, cautious in values[:MAX_TABLE_ROWS]
    ]
    return cells + [""] * (len(values) - len(cells))


def _along_the_road(survey: Survey, quantities: dict[str, Quantity], us: bool) -> list[Picture]:
    found = [quantities.get(f"{stem}_corrected") or quantities.get(stem) for stem in _PLOTTED]
    if not (plotted := [each for each in found if each]):
        return []
    length = _shown(unit("m"), us)
    place, label = length.from_si(survey.numbers("station_m")), f"Station ({length.label})"
    if not np.isfinite(place[survey.used]).any():
        place, label = 1 + np.arange(len(place)), "Row"
    rows = np.flatnonzero(survey.used)
    stride = 1 + len(rows) // _MOST_DOTS
    rows = np.sort(np.random.default_rng(0).permutation(rows)[::stride])
    section = survey.table["section"].to_numpy()[rows]

    figure, axes = new_figure(len(plotted), height=1.9, sharex=True)
    for panel, each in zip(axes, plotted, strict=True):
        values = _shown(each.unit, us).from_si(each.values[rows])
        for turn, colour in enumerate(COLOURS):
            own = (section - 1) % len(COLOURS) == turn
            panel.plot(place[rows][own], values[own], ".", color=colour, markersize=4)
        stem = each.stem.removesuffix("_corrected")
        words = _LABELS[stem] + ", corrected" * (stem != each.stem)
        panel.set_title(_heading(words, each, us), loc="left", fontsize=10)
        if stem == "remaining_life" and (values > 0).any() and not (values == 0).any():
            panel.set_yscale("log")
    axes[-1].set_xlabel(label)
    sample = f" One drop in {stride} is drawn." * (stride > 1)
    return [picture(figure, f"Along the road. The colour changes with the section.{sample}")]


def _surface_moduli(survey: Survey, us: bool) -> list[Picture]:
    if len(survey.offsets) < 2:
        return []
    distances, basins = survey.radial()
    moduli = {
        distance: surface_modulus(survey.force, survey.radius, distance, deflection)[survey.used]
        for distance, deflection in zip(distances, basins.T, strict=True)
    }
    section = survey.table["section"].to_numpy()[survey.used]
    medians = pd.DataFrame(moduli).groupby(section).median().dropna(axis=1, how="all")
    if medians.empty:
        return []
    longest = pd.Series(section).value_counts().index[:_MOST_CURVES].sort_values()
    length, stiffness = _shown(unit("mm"), us), _shown(unit("MPa"), us)
    figure, (panel,) = new_figure(height=3)
    for number in longest:
        own = medians.loc[number].dropna()
        curve = length.from_si(own.index), stiffness.from_si(own)
        panel.plot(*curve, "o-", markersize=4, label=f"Section {number}")
    panel.set(xlabel=f"Offset ({length.label})", ylabel=f"Surface modulus ({stiffness.label})")
    panel.set_ylim(bottom=0)
    panel.legend(frameon=False, ncols=3)
    which = "the longest sections" if len(medians) > _MOST_CURVES else "each section"
    caption = (
        f"Median surface modulus of {which}. Level outer values mean a linear subgrade; rising "
        "ones mean rock, or soil that stiffens with depth or at low stress."
    )
    return [picture(figure, caption)]
