"""The report's figures and words: what was found, and what was flagged."""

import numpy as np
import pandas as pd

from ...datasets.output.pages import Block, Note, show_number
from ...datasets.us_units import in_us_units
from ..result import Result
from ..tabulation import IDENTITY, MEANINGS, is_loose
from .axes import label, shown


def summary(result: Result, us: bool) -> list[Block]:
    table, solved = result.table, result.solved
    figures = {
        "Solved": f"{solved.sum():,} of {len(table):,}",
        "Flagged": f"{(table['flags'] != '').sum():,}",
        "Solver": result.model.facts["solver"],
    }
    if not solved.any():
        return [figures, Note("No row could be solved. The flags below give the reasons.")]
    figures["Median RMS misfit"] = f"{table['rms_pct'].median():.2f}%"
    blocks: list[Block] = [figures, *map(Note, result.cautions), summary_table(result, us)]
    blocks.append(
        "Intervals allow for sensor noise and for every value marked uncertain, and widen where "
        "the misfit is larger than those explain. They cannot allow for a wrong kind of model."
    )
    if result.model.facts["solver"] == "static":
        blocks.append(
            "These are static moduli. A falling weight is a dynamic test, and a static fit "
            "commonly makes the subgrade stiffer than a dynamic one does."
        )
    return blocks


def summary_table(result: Result, us: bool) -> pd.DataFrame:
    solution, solved = result.solution, result.solved
    rows, stiffness = [], shown("MPa", us)
    for column in result.table.columns[result.table.columns.str.endswith("_modulus_25hz_mpa")]:
        stem = column.removesuffix("_mpa")
        if solved.any() and f"{stem}_low_mpa" in result.table and not stem.startswith("input_"):
            ends = result.table[[column, f"{stem}_low_mpa", f"{stem}_high_mpa"]].median()
            estimate, low, high = map(show_number, stiffness.from_si(1e6 * ends))
            name = f"{stem.removesuffix('_modulus_25hz')} |E*| at 25 Hz ({stiffness.label})"
            rows.append((name, estimate, f"{low} to {high}"))
    for axis, unknown in enumerate(result.model.unknowns if solved.any() else ()):
        estimate, low, high = (
            show_number(
                shown(unknown.unit, us).from_si(
                    unknown.from_share(pd.Series(shares[solved, axis]).median())
                )
            )
            for shares in (solution.shares, solution.low, solution.high)
        )
        loose = is_loose(unknown, solution.sd[solved, axis]).mean() > 0.5
        rows.append(
            (
                label(unknown, us),
                f"about {estimate}, not identifiable" if loose else estimate,
                f"{low} to {high}",
            )
        )
    many = solved.sum() > 1
    columns = [
        "unknown",
        "median" if many else "estimate",
        ("median " if many else "") + "90% interval",
    ]
    return pd.DataFrame(rows, columns=columns)


def bedrock(result: Result, us: bool) -> list[Block]:
    sections = result.sections
    if sections is None or "rock" not in sections:
        return []
    found = sections[["section", "rock", "rock_depth_m", "rock_evidence"]].drop_duplicates(
        "section"
    )
    found = found[found["rock"].isin(["adopted", "doubtful"])]
    if found.empty:
        return []
    words = (
        "Sections in which rigid rock fits better than a half-space. The evidence is the fall in "
        "χ² of the section's typical drop. Rock is adopted only where that is clear."
    )
    return [words, in_us_units(found) if us else found]


def flags(result: Result, us: bool) -> list[Block]:
    table, counts = result.table, result.flag_counts()
    if counts.empty:
        return ["No row is flagged."]
    counts["meaning"] = [MEANINGS.get(flag.split(":")[0], "") for flag in counts["flag"]]
    columns = [name for name in (*IDENTITY, "rms_pct", "flags") if name in table]
    flagged = table.loc[table["flags"] != "", columns]
    # Unsolved rows first, since the list may be cut short.
    flagged = flagged.iloc[np.argsort(result.solved[flagged.index], kind="stable")]
    flagged = in_us_units(flagged) if us else flagged
    for name in {"station_m", "station_ft"} & set(flagged):
        flagged[name] = flagged[name].map(lambda value: f"{value:,.7g}" if pd.notna(value) else "")
    flagged.insert(0, "row", flagged.index + 1)
    return [counts, "Every flagged row stays in the results.", flagged]
